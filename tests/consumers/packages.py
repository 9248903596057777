"""Packages the crates, and deploys from them, from a git URL and from `cargo azure-native new`. Nothing is published."""

import json
import shutil
import tarfile
import tempfile
import tomllib
from pathlib import Path

from common import ROOT, TARGET, cargo, counts, deploy, package, run, write

QUICKSTART = (ROOT / "examples/quickstart.rs").read_text()
# What the package registry accepts.
MAX_BYTES = 10_000_000
MAX_FEATURES = 300
MAX_KEYWORDS = 5


def unpack(work):
    """Checks each published crate, and gives the folder of each."""
    members = json.loads(run("cargo", "metadata", "--no-deps", "--format-version=1", cwd=ROOT))["packages"]
    published = {member["name"]: member["version"] for member in members if member["publish"] != []}
    # They are built below, together, which takes a fraction of the time that verifying each would.
    cargo(ROOT, "package", "--no-verify", "--allow-dirty", *(f"--package={name}" for name in published))
    folders = {}
    for name, version in published.items():
        archive = TARGET / f"package/{name}-{version}.crate"
        with tarfile.open(archive) as files:
            files.extractall(work)
        folder = folders[name] = work / f"{name}-{version}"
        manifest = tomllib.loads((folder / "Cargo.toml").read_text())
        about, size, features = manifest["package"], archive.stat().st_size, len(manifest.get("features", {}))
        print(f"{archive.name}: {size:,} bytes, {features} features")
        assert size <= MAX_BYTES and features <= MAX_FEATURES and len(about["keywords"]) <= MAX_KEYWORDS, name
        assert about["description"] and about["license"] and (folder / about["readme"]).read_text().startswith("# "), name
        for licence in ["LICENSE-APACHE", "LICENSE-MIT"]:
            assert (folder / licence).read_text() == (ROOT / licence).read_text(), f"{name}: {licence}"
    return folders


def deploys(name, folder):
    program = TARGET / "debug" / name
    made = deploy(program, folder, "--local", "--yes")
    assert counts(made) == {"create": 2} and made[-1]["outputs"]["ip"], made[-1]
    assert counts(deploy(program, folder, "preview", "--local")) == {"same": 2}
    assert counts(deploy(program, folder, "destroy", "--local", "--yes")) == {"delete": 2}
    print(f"{name} deploys")


def from_packages(work):
    folders = unpack(work)
    # The tool is built as a member, which needs it under the workspace. The others stand in for the registry's.
    project = work / "from-packages"
    project.mkdir()
    shutil.move(folders.pop("azure-native-codegen"), project / "tool")
    patches = "".join(f"{name} = {{ path = {json.dumps(str(folder))} }}\n" for name, folder in folders.items())
    write(work / ".cargo/config.toml", f"[patch.crates-io]\n{patches}")
    version = tomllib.loads((folders["azure-native"] / "Cargo.toml").read_text())["package"]["version"]
    package(project, "from-packages", f'"{version}"', 'members = ["tool"]\n')
    write(project / "src/main.rs", QUICKSTART)
    cargo(project, "build", "--workspace")
    deploys("from-packages", project)

    run(TARGET / "debug/cargo-azure-native", "azure-native", "new", "fresh", cwd=work)
    fresh = work / "fresh"
    assert f'azure-native = "{version}"' in (fresh / "Cargo.toml").read_text()
    shutil.copy(ROOT / "Cargo.lock", fresh)
    cargo(fresh, "fmt", "--check")
    assert "1 passed" in cargo(fresh, "test")
    cargo(fresh, "build")
    deploys("fresh", fresh)


def from_git(work):
    """The repository is made from the files as they are, so that what is not committed yet is tested too."""
    repository = work / "repository"
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name, follow_symlinks=False)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in [["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Snapshot"]]:
        run(*git, *words, *([] if words[0] == "add" else ["--quiet"]))
    project = work / "from-git"
    package(project, "from-git", f'{{ git = "{repository.as_uri()}" }}')
    write(project / "src/main.rs", QUICKSTART)
    cargo(project, "build")
    deploys("from-git", project)


for check in [from_packages, from_git]:
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch))
