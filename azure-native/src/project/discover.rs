//! Finds the project's folder and name, the same way however the program was started.

use std::path::{Path, PathBuf};

use toml_edit::Item;

use super::ConfigError;
use super::source::Source;
use crate::model::{Environment, nearest};
use crate::state::{DEFAULT_FOLDER, KeySource, StackName, StateLocation, check_name};

const PROJECT_FILE: &str = "azure-native.toml";

/// No project can have this name, so `--local` shares nothing with a real stack.
const LOCAL_FOLDER: &str = ".local";

#[derive(Clone)]
pub(crate) struct Project {
    folder: PathBuf,
    name: String,
    state: Option<String>,
    key_vault_key: Option<String>,
}

impl Project {
    /// The project of the running program.
    pub(crate) fn discover(environment: &Environment) -> Result<Self, ConfigError> {
        let program = std::env::current_exe().map_err(|error| ConfigError::at("the program's own path", error))?;
        let current = std::env::current_dir().map_err(|error| ConfigError::at("the current folder", error))?;
        Self::of_program(&program, &current, environment)
    }

    /// A project with this name in `folder`, whose `azure-native.toml` gives the rest.
    pub(crate) fn at(folder: &Path, name: &str) -> Result<Self, ConfigError> {
        check_name("project", name)?;
        Ok(Self { name: name.to_owned(), ..Self::read(folder)? })
    }

    pub(super) fn of_program(path: &Path, current: &Path, environment: &Environment) -> Result<Self, ConfigError> {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        // Linux adds this once a rebuild has replaced the file.
        let file = file.strip_suffix(" (deleted)").unwrap_or(&file);
        let name = file.strip_suffix(std::env::consts::EXE_SUFFIX).unwrap_or(file);
        let program = Program { name, example: path.parent().is_some_and(|folder| folder.ends_with("examples")) };

        // The variable is inherited, so it may be about a program that merely started this one.
        let from_cargo = environment.get("CARGO_MANIFEST_DIR").and_then(|folder| Package::read(Path::new(folder)));
        let around = current.ancestors().filter_map(Package::read).flat_map(Package::with_members);
        let package = from_cargo.into_iter().chain(around).find(|package| package.builds(&program));

        let mut project = Self::read(package.as_ref().map_or(current, |package| &package.folder))?;
        if program.example {
            // Examples share a folder. Sharing state too, each would delete the others' resources.
            let main = Program { name, example: false };
            let taken = project.name == name || package.is_some_and(|package| package.builds(&main));
            project.name = if taken { format!("{name}-example") } else { name.to_owned() };
        } else if project.name.is_empty() {
            name.clone_into(&mut project.name);
        }
        check_name("project", &project.name)
            .map_err(|error| ConfigError(format!("{error}. Set `name` in {PROJECT_FILE}")))?;
        Ok(project)
    }

    fn read(folder: &Path) -> Result<Self, ConfigError> {
        const KEYS: [&str; 3] = ["name", "state", "key_vault_key"];
        let source = Source::read(&folder.join(PROJECT_FILE))?;
        let mut project = Self { folder: folder.to_owned(), name: String::new(), state: None, key_vault_key: None };
        for (key, item) in source.document.iter() {
            let origin = source.origin(source.document.key(key).and_then(toml_edit::Key::span));
            // A misspelt `state` must not lead to another, empty location.
            if !KEYS.contains(&key) {
                let near = nearest(key, KEYS).map(|near| format!(" Did you mean {near:?}?")).unwrap_or_default();
                let rest = "Config values go in azure-native.<stack>.toml";
                let cause = format_args!("{key:?} is not one of {}.{near} {rest}", KEYS.join(", "));
                return Err(ConfigError::at(&origin, cause));
            }
            let text =
                item.as_str().ok_or_else(|| ConfigError::at(&origin, format_args!("{key} must be in quotes")))?;
            let checked = match key {
                "name" => check_name("project", text).map(|()| text.clone_into(&mut project.name)),
                "state" => StateLocation::parse(text, folder).map(|_| project.state = Some(text.to_owned())),
                _ => {
                    project.key_vault_key = Some(text.to_owned());
                    Ok(())
                }
            };
            checked.map_err(|error| ConfigError::at(&origin, error))?;
        }
        Ok(project)
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn config_file(&self, stack: &StackName) -> PathBuf {
        self.folder.join(format!("azure-native.{stack}.toml"))
    }

    /// Where state is kept. A relative folder starts at the project's, wherever the program is run from.
    pub(crate) fn state_location(&self, environment: &Environment, local: bool) -> Result<StateLocation, ConfigError> {
        if local {
            return self.local_folder(environment).map(StateLocation::Emulated);
        }
        let text = environment.get("AZURE_NATIVE_STATE").or(self.state.as_deref()).unwrap_or(DEFAULT_FOLDER);
        StateLocation::parse(text, &self.folder).map_err(|error| ConfigError::at("AZURE_NATIVE_STATE", error))
    }

    /// The folder for all that `--local` keeps: its stacks, and the emulator's contents and key.
    pub(crate) fn local_folder(&self, environment: &Environment) -> Result<PathBuf, ConfigError> {
        Ok(match self.state_location(environment, false)? {
            StateLocation::Folder(folder) | StateLocation::Emulated(folder) => folder.join(LOCAL_FOLDER),
            StateLocation::Blob(_) => self.folder.join(DEFAULT_FOLDER).join(LOCAL_FOLDER),
        })
    }

    /// The keys that the variables give, or else the project's file.
    pub(crate) fn keys(&self, environment: &Environment) -> KeySource {
        let vault_key = environment.get("AZURE_NATIVE_KEY_VAULT_KEY").or(self.key_vault_key.as_deref());
        KeySource::from_environment(environment).with_vault_key(vault_key)
    }
}

struct Program<'a> {
    name: &'a str,
    example: bool,
}

/// A folder with a `Cargo.toml`.
struct Package {
    folder: PathBuf,
    manifest: Source,
}

impl Package {
    fn read(folder: &Path) -> Option<Self> {
        let manifest = Source::read(&folder.join("Cargo.toml")).ok().filter(|source| !source.document.is_empty())?;
        Some(Self { folder: folder.to_owned(), manifest })
    }

    fn field(&self, table: &str, key: &str) -> Option<&Item> {
        self.manifest.document.get(table)?.get(key)
    }

    /// This, and if it is a workspace its members, where they are plain paths or end in `*`.
    fn with_members(self) -> impl Iterator<Item = Self> {
        let members = self.field("workspace", "members").and_then(Item::as_array).into_iter().flatten();
        let mut folders = Vec::new();
        for member in members.filter_map(toml_edit::Value::as_str).map(|member| self.folder.join(member)) {
            match member.parent().filter(|_| member.to_string_lossy().ends_with('*')) {
                Some(parent) => folders.extend(parent.read_dir().into_iter().flatten().flatten().map(|it| it.path())),
                None => folders.push(member),
            }
        }
        std::iter::once(self).chain(folders.into_iter().filter_map(|folder| Self::read(&folder)))
    }

    fn builds(&self, Program { name, example }: &Program<'_>) -> bool {
        let (section, folder) = if *example { ("example", "examples") } else { ("bin", "src/bin") };
        let targets = self.manifest.document.get(section);
        let mut listed = (0..).map_while(|index| targets?.get(index)).filter_map(|target| target.get("name")?.as_str());
        let files = [format!("{folder}/{name}.rs"), format!("{folder}/{name}/main.rs")];
        let main = !example && self.field("package", "name").and_then(Item::as_str) == Some(name);
        (main && self.folder.join("src/main.rs").is_file())
            || listed.any(|listed| listed == *name)
            || files.iter().any(|file| self.folder.join(file).is_file())
    }
}
