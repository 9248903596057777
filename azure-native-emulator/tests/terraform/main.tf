# What real Terraform deploys to the emulator in `.ci/suites/terraform`.

terraform {
  required_providers {
    azurerm = { source = "registry.terraform.io/hashicorp/azurerm", version = "4.74.0" }
  }
}

variable "host" { type = string }
variable "subscription" { type = string }
variable "tenant" { type = string }

provider "azurerm" {
  features {}
  metadata_host                   = var.host
  subscription_id                 = var.subscription
  tenant_id                       = var.tenant
  client_id                       = "00000000-0000-0000-0000-000000000003"
  client_secret                   = "unused"
  use_cli                         = false
  use_msi                         = false
  use_oidc                        = false
  use_aks_workload_identity       = false
  resource_provider_registrations = "none"
}

resource "azurerm_resource_group" "main" {
  name     = "from-terraform"
  location = "West Europe"
  tags     = { owner = "terraform" }
}

resource "azurerm_virtual_network" "main" {
  name                = "network"
  resource_group_name = azurerm_resource_group.main.name
  location            = azurerm_resource_group.main.location
  address_space       = ["10.1.0.0/16"]
}

resource "azurerm_subnet" "nodes" {
  name                 = "nodes"
  resource_group_name  = azurerm_resource_group.main.name
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.1.0.0/22"]
}

resource "azurerm_container_group" "site" {
  name                = "site"
  resource_group_name = azurerm_resource_group.main.name
  location            = azurerm_resource_group.main.location
  os_type             = "Linux"
  ip_address_type     = "Public"
  dns_name_label      = "from-terraform"

  container {
    name   = "nginx"
    image  = "nginx:1.27"
    cpu    = 0.5
    memory = 1.5
    ports {
      port     = 80
      protocol = "TCP"
    }
  }
}

resource "azurerm_kubernetes_cluster" "main" {
  name                = "cluster"
  resource_group_name = azurerm_resource_group.main.name
  location            = azurerm_resource_group.main.location
  dns_prefix          = "cluster"

  default_node_pool {
    name           = "system"
    node_count     = 1
    vm_size        = "Standard_D2s_v5"
    vnet_subnet_id = azurerm_subnet.nodes.id
  }

  identity {
    type = "SystemAssigned"
  }
}

output "fqdn" {
  value = azurerm_container_group.site.fqdn
}
