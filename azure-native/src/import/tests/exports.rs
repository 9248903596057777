//! Reading Pulumi's and Terraform's files.

use crate::import::Tool;

const PULUMI: &str = include_str!("fixtures/pulumi.json");
const TERRAFORM: &str = include_str!("fixtures/terraform.json");

/// One line for each resource, and what is left out.
fn read(tool: Tool, bytes: &[u8]) -> (Vec<String>, Vec<String>) {
    let listing = tool.parse(bytes).unwrap();
    assert!(!format!("{listing:?}").contains("hunter2"));
    let wanted = listing.wanted.iter().map(|it| {
        let version = it.version.as_ref().map_or("-", |version| version.as_str());
        format!("{} {} {version} {} {}", it.name.as_deref().unwrap(), it.id.name(), it.protect, it.retain)
    });
    (wanted.collect(), listing.skipped.into_iter().map(|it| it.what).collect())
}

#[test]
fn a_pulumi_export_gives_what_the_stack_owns() {
    let (wanted, skipped) = read(Tool::Pulumi, PULUMI.as_bytes());
    assert_eq!(
        wanted,
        ["café shop 2024-03-01 true false", "hub::eu hub 2023-02-01-preview false true", "gone gone - false false"]
    );
    let skipped: Vec<_> = skipped.iter().map(|what| what.split(" (").next().unwrap()).collect();
    assert_eq!(skipped, ["output url", "core", "ignoreChanges of hub::eu", "old", "theirs", "admin"]);
}

#[test]
fn a_terraform_state_gives_what_it_owns() {
    let (wanted, skipped) = read(Tool::Terraform, TERRAFORM.as_bytes());
    assert_eq!(
        wanted,
        [
            "main shop - false false",
            "net-eu-hub-0 hub 2024-05-01 false false",
            "admin admin - false false",
            "logs audit - false false",
        ]
    );
    assert_eq!(
        skipped,
        [
            "data.azurerm_resource_group.theirs",
            "azurerm_resource_group.main",
            "azurerm_subnet_route_table_association.nodes",
            "azurerm_storage_blob.page",
            "random_password.admin",
            "output password",
        ]
    );
}

#[test]
fn files_saved_by_powershell_read_like_clean_ones() {
    for (tool, clean) in [(Tool::Pulumi, PULUMI), (Tool::Terraform, TERRAFORM)] {
        let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let utf16 = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect::<Vec<u8>>();
        for saved in [windows.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            assert_eq!(read(tool, &saved), read(tool, clean.as_bytes()));
        }
    }
}

#[test]
fn a_file_of_the_wrong_kind_is_named_for_what_it_is() {
    for (tool, text, why) in [
        (Tool::Pulumi, TERRAFORM, "use `--from-terraform`"),
        (Tool::Terraform, PULUMI, "use `--from-pulumi`"),
        (Tool::Terraform, r#"{"format_version": "1.0", "terraform_version": "1.15.0"}"#, "terraform show -json"),
        (Tool::Terraform, r#"{"version": 3, "terraform_version": "0.11.0"}"#, "its version is 3"),
        (Tool::Terraform, r#"{"version": 3, "backend": {"type": "azurerm"}}"#, "where the state is kept"),
        (Tool::Terraform, r#"{"version": 4, "lineage": "1", "resources": {}}"#, "`resources` is not a list"),
        (Tool::Terraform, "resource \"azurerm_resource_group\" \"main\" {}", "not JSON"),
        (Tool::Pulumi, r#"{"deployment": {"resources": [7]}}"#, "number 1 has no `urn`"),
        (Tool::Pulumi, &PULUMI[..200], "not JSON"),
        (Tool::Pulumi, "[]", "another kind"),
        (Tool::Pulumi, " \n", "empty"),
    ] {
        let error = tool.parse(text.as_bytes()).unwrap_err();
        assert!(error.contains(why), "{error:?} lacks {why:?}");
    }
}
