# The same resources as src/main.rs, for Terraform.

terraform {
  required_providers {
    azurerm = { source = "registry.terraform.io/hashicorp/azurerm", version = "4.74.0" }
  }
}

variable "host" { type = string }
variable "groups" { type = number }
variable "containers" { type = number }

# The ids and the secret come from the same ARM_* variables that azure-native reads.
provider "azurerm" {
  features {}
  metadata_host                   = var.host
  use_cli                         = false
  use_msi                         = false
  use_oidc                        = false
  use_aks_workload_identity       = false
  resource_provider_registrations = "none"
}

resource "azurerm_resource_group" "group" {
  count    = var.groups
  name     = "terraform-${count.index}"
  location = "westeurope"
}

resource "azurerm_container_group" "site" {
  count               = var.containers
  name                = "site-${count.index}"
  resource_group_name = azurerm_resource_group.group[count.index % var.groups].name
  location            = "westeurope"
  os_type             = "Linux"
  ip_address_type     = "Public"

  container {
    name   = "nginx"
    image  = "nginx:1.27"
    cpu    = 0.5
    memory = 1.5
    ports { port = 80 }
  }
}
