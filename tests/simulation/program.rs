//! Random programs, and random edits of them.

use std::collections::BTreeMap;

use azure_native::containerinstance::*;
use azure_native::prelude::*;
use azure_native::resources::{ResourceGroup, ResourceGroupArgs};
use fastrand::Rng;
use serde_json::json;

pub const SECRET: &str = "hush-marker";
pub const LOCATIONS: [&str; 2] = ["westeurope", "eastus"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Group,
    Network,
    Subnet,
    Firewall,
    Container,
    Account,
}

#[derive(Clone, Debug)]
pub struct Item {
    /// Who it is to the test, whatever it is called.
    pub uid: u32,
    pub kind: Kind,
    pub logical: String,
    pub aliases: Vec<String>,
    /// Unset for a generated name.
    pub name: Option<String>,
    pub parent: Option<u32>,
    /// Types out ids where it can, instead of using outputs.
    pub literal: bool,
    /// A subnet's firewall, or a container's subnet.
    pub uses: Option<u32>,
    /// A container whose computed IP address it puts in a tag.
    pub watches: Option<u32>,
    /// Values that change in place.
    pub setting: u32,
    pub tag: Option<u32>,
    pub secret: u32,
    /// Picks a value that can't change in place.
    pub fixed: usize,
    pub protect: bool,
    pub delete_first: bool,
    /// Retained for life, which its name shows.
    pub retain: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub items: Vec<Item>,
    /// Declares what has only literal ids before everything else, so children come before parents.
    pub children_first: bool,
}

pub struct Author {
    pub rng: Rng,
    counter: u32,
}

impl Author {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), counter: 0 }
    }

    pub fn fresh(&mut self) -> u32 {
        self.counter += 1;
        self.counter
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(0..100) < percent
    }

    fn any(&mut self, among: &[Item], kind: Kind) -> Option<u32> {
        self.rng.choice(among.iter().filter(|item| item.kind == kind).map(|item| item.uid).collect::<Vec<_>>())
    }

    fn name(&mut self, retain: bool) -> String {
        format!("{}{:03}", if retain { "kept" } else { "res" }, self.fresh())
    }

    fn parent(&mut self, among: &[Item], kind: Kind) -> Option<u32> {
        self.any(among, if kind == Kind::Subnet { Kind::Network } else { Kind::Group })
    }

    fn used(&mut self, among: &[Item], kind: Kind) -> Option<u32> {
        match kind {
            Kind::Subnet if self.chance(60) => self.any(among, Kind::Firewall),
            Kind::Container if self.chance(60) => self.any(among, Kind::Subnet),
            _ => None,
        }
    }

    pub fn add(&mut self, program: &mut Program) {
        use Kind::*;
        let wanted =
            [Group, Network, Subnet, Subnet, Subnet, Firewall, Container, Container, Account][self.rng.usize(0..9)];
        let possible = |kind| program.items.iter().any(|item| item.kind == kind);
        let kind = match wanted {
            _ if !possible(Group) => Group,
            Subnet if !possible(Network) => Network,
            kind => kind,
        };
        let (uid, retain) = (self.fresh(), kind == Firewall && self.chance(25));
        let generated = matches!(kind, Group | Container) && self.chance(50);
        let item = Item {
            uid,
            kind,
            logical: format!("{kind:?}{uid}").to_lowercase(),
            aliases: Vec::new(),
            name: (!generated).then(|| self.name(retain)),
            parent: self.parent(&program.items, kind).filter(|_| kind != Group),
            literal: self.chance(35),
            uses: self.used(&program.items, kind),
            watches: self.any(&program.items, Container).filter(|_| !matches!(kind, Group | Subnet) && self.chance(30)),
            setting: 0,
            tag: self.chance(50).then_some(0),
            secret: 0,
            fixed: 0,
            protect: self.chance(6),
            delete_first: self.chance(15),
            retain,
        };
        program.items.push(item);
    }

    pub fn edit(&mut self, program: &mut Program) -> String {
        if program.items.len() < 2 || (program.items.len() < 10 && self.chance(20)) {
            self.add(program);
            return format!("add {:?}", program.items.last().unwrap());
        }
        let at = self.rng.usize(..program.items.len());
        let (earlier, rest) = program.items.split_at_mut(at);
        let (item, number) = (&mut rest[0], self.fresh());
        let (uid, before) = (item.uid, item.logical.clone());
        match self.rng.u32(0..15) {
            0 => item.setting = number,
            1 => item.tag = self.chance(60).then_some(number),
            2 => item.secret = number,
            3..=5 => item.fixed = 1 - item.fixed,
            6 => {
                item.aliases.extend((item.name.is_none() && self.chance(70)).then(|| item.logical.clone()));
                item.logical = format!("renamed{number}");
            }
            7 => item.name = item.name.is_some().then(|| self.name(item.retain)),
            8 => item.parent = item.parent.and(self.parent(earlier, item.kind)),
            9 => item.uses = self.used(earlier, item.kind),
            10 => item.protect = !item.protect && self.chance(50),
            11 => {
                // Two resources with names of their own trade logical names.
                let twin = earlier.iter_mut().find(|other| other.kind == item.kind && other.name.is_some());
                if let Some(twin) = twin.filter(|_| item.name.is_some()) {
                    std::mem::swap(&mut twin.logical, &mut item.logical);
                }
            }
            12 => program.children_first = !program.children_first,
            _ => program.remove(uid),
        }
        format!("edit {before} -> {:?}", program.item(uid))
    }
}

impl Item {
    pub fn prefix(&self) -> String {
        format!("10.{}.0.0/24", self.uid % 256)
    }

    pub fn password(&self) -> String {
        format!("{SECRET}-{}-{}", self.uid, self.secret)
    }

    /// The tag's key changes with its value, so that a key left behind shows.
    pub fn tags(&self) -> BTreeMap<String, String> {
        let own = self.tag.map(|tag| (format!("own{tag}"), "yes".to_owned()));
        own.into_iter().chain([("setting".to_owned(), self.setting.to_string())]).collect()
    }

    fn options(&self) -> ResourceOptions {
        let options = ResourceOptions::new().protect(self.protect).retain_on_delete(self.retain);
        options.delete_before_replace(self.delete_first).aliases(self.aliases.iter().rev())
    }

    fn segment(&self) -> &'static str {
        match self.kind {
            Kind::Group => "resourceGroups",
            Kind::Network => "providers/Microsoft.Network/virtualNetworks",
            Kind::Subnet => "subnets",
            Kind::Firewall => "providers/Microsoft.Network/networkSecurityGroups",
            Kind::Container => "providers/Microsoft.ContainerInstance/containerGroups",
            Kind::Account => "providers/Microsoft.Storage/storageAccounts",
        }
    }
}

impl Program {
    pub fn item(&self, uid: u32) -> Option<&Item> {
        self.items.iter().find(|item| item.uid == uid)
    }

    fn remove(&mut self, uid: u32) {
        self.items.retain(|item| item.uid != uid);
        for item in &mut self.items {
            item.uses.take_if(|used| *used == uid);
            item.watches.take_if(|watched| *watched == uid);
        }
        while let Some(child) = self.items.iter().find(|item| item.parent == Some(uid)) {
            self.remove(child.uid);
        }
    }

    fn literal_id(&self, uid: u32, subscription: &str) -> Option<String> {
        let item = self.item(uid)?;
        let above =
            item.parent.map_or(Some(format!("/subscriptions/{subscription}")), |p| self.literal_id(p, subscription))?;
        Some(format!("{above}/{}/{}", item.segment(), item.name.as_ref()?))
    }

    pub fn declare(&self, ctx: &Context, subscription: &str) {
        let typed_out = |item: &Item, uid: u32| self.literal_id(uid, subscription).filter(|_| item.literal);
        let needs_no_output = |item: &&Item| {
            item.parent.is_some_and(|parent| typed_out(item, parent).is_some()) && item.uses.or(item.watches).is_none()
        };
        let (early, late): (Vec<&Item>, Vec<&Item>) =
            self.items.iter().partition(|item| self.children_first && needs_no_output(item));
        let mut ids: BTreeMap<u32, Output<String>> = BTreeMap::new();
        let mut addresses: BTreeMap<u32, Output<String>> = BTreeMap::new();
        for item in early.into_iter().rev().chain(late) {
            let parent = item.parent.map(|uid| typed_out(item, uid).map_or_else(|| ids[&uid].clone(), Output::new));
            let used = item.uses.map(|uid| ids[&uid].clone());
            let own = item.tags();
            let tags = match item.watches {
                Some(uid) => addresses[&uid].map(|ip| own.into_iter().chain([("watch".to_owned(), ip)]).collect()),
                None => Output::new(own),
            };
            let id = match (item.kind, parent) {
                (Kind::Container, Some(group)) => {
                    let container = container(ctx, item, &group, used, tags);
                    addresses.insert(
                        item.uid,
                        container.ip_address().map(|address| address.and_then(|a| a.ip).unwrap_or_default()),
                    );
                    container.id()
                }
                (_, Some(parent)) => raw(ctx, item, &parent, used, &tags),
                (_, None) => {
                    let args =
                        ResourceGroupArgs::new().resource_group_name(item.name.clone()).location(LOCATIONS[item.fixed]);
                    ResourceGroup::with_options(ctx, &item.logical, args.tags(tags), item.options()).id()
                }
            };
            ctx.export(item.uid.to_string(), &id);
            ids.insert(item.uid, id);
        }
        ctx.export("password", Secret::new(format!("{SECRET}-exported")));
    }
}

type Tags = Output<BTreeMap<String, String>>;

fn container(
    ctx: &Context,
    item: &Item,
    group: &Output<String>,
    subnet: Option<Output<String>>,
    tags: Tags,
) -> ContainerGroup {
    let requests = ResourceRequestsArgs::new().cpu(1).memory_in_gb(1.0 + item.fixed as f64);
    let main = ContainerArgs::new()
        .name("main")
        .image(format!("app:{}", item.setting))
        .ports([ContainerPortArgs::new().port(80)])
        .environment_variables([EnvironmentVariableArgs::new().name("PASSWORD").secure_value(item.password())])
        .resources(ResourceRequirementsArgs::new().requests(requests));
    let reach =
        if subnet.is_some() { ContainerGroupIpAddressType::Private } else { ContainerGroupIpAddressType::Public };
    let args = ContainerGroupArgs::new()
        .resource_group_name(group.map(|id| id.rsplit('/').next().unwrap().to_owned()))
        .container_group_name(item.name.clone())
        .os_type(OperatingSystemTypes::Linux)
        .containers([main])
        .ip_address(IpAddressArgs::new().r#type(reach).ports([PortArgs::new().port(80)]))
        .subnet_ids(subnet.map(|id| [ContainerGroupSubnetIdArgs::new().id(id)]))
        .tags(tags);
    ContainerGroup::with_options(ctx, &item.logical, args, item.options())
}

fn raw(
    ctx: &Context,
    item: &Item,
    parent: &Output<String>,
    used: Option<Output<String>>,
    tags: &Tags,
) -> Output<String> {
    let (location, tags) = (LOCATIONS[item.fixed], tags.map(|tags| json!(tags)));
    // Azure echoes this one back.
    let echoed = Secret::new(item.password());
    let (version, body) = match (item.kind, used) {
        (Kind::Subnet, None) => ("2023-05-01", json_input!({"properties": {"addressPrefix": item.prefix()}})),
        (Kind::Subnet, Some(firewall)) => (
            "2023-05-01",
            json_input!({"properties": {"addressPrefix": item.prefix(), "networkSecurityGroup": {"id": firewall}}}),
        ),
        (Kind::Network, _) => (
            "2023-05-01",
            json_input!({"location": location, "tags": tags, "properties": {"addressSpace": {"addressPrefixes": ["10.0.0.0/8"]}}}),
        ),
        (Kind::Account, _) => (
            "2023-05-01",
            json_input!({
                "location": location, "tags": tags, "kind": "StorageV2", "sku": {"name": "Standard_LRS"},
                "properties": {"customDomain": {"name": echoed}},
            }),
        ),
        _ => ("2023-05-01", json_input!({"location": location, "tags": tags})),
    };
    let id = interpolate!("{}/{}/{}", parent, item.segment(), item.name.clone().unwrap());
    RawResource::with_options(
        ctx,
        &item.logical,
        RawResourceArgs::new().id(id).api_version(version).body(body),
        item.options(),
    )
    .id()
}
