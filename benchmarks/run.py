#!/usr/bin/env python3
"""Measures azure-native beside Terraform. With no part named, it runs all and rewrites docs/performance.md."""

import argparse
import itertools
import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from bench import ROOT, TERRAFORM, Usage, emulator, measure, median
from report import Row, line, publish

NO_OP = "preview --expect-no-changes"
TEMPLATE = ROOT / "azure-native-codegen/src/bin/cargo-azure-native/template/Cargo.toml.in"

# azure_core_macros 1.0 compiles only if something turns on `extra-traits` in the syn that it uses.
BARE = """[package]
name = "NAME"
edition = "2024"

[dependencies]
azure_identity = "=1.0.0"

[build-dependencies]
syn = { version = "2", features = ["extra-traits"] }
"""


def row(work: str, what: str, unit: str, ours: float, limit: float, basis: str = "", theirs: float | None = None) -> Row:
    return Row(work=work, measure=what, unit=unit, ours=ours, limit=limit, basis=basis, terraform=theirs)


@cache
def no_op(groups: int, containers: int) -> tuple[Usage, Usage]:
    """Our preview and Terraform's plan of the same estate, in turn on one emulator."""
    with emulator() as azure:
        azure.terraform("init", groups, containers)
        # The provider sleeps 20 s for each group that it creates.
        azure.terraform("apply -auto-approve -parallelism=500", groups, containers)
        azure.workload("up --yes", groups=groups, containers=containers)
        ours = median(9, lambda: azure.workload(NO_OP, groups=groups, containers=containers))
        return ours, median(3, lambda: azure.terraform("plan -detailed-exitcode", groups, containers))


def previews() -> Iterator[Row]:
    for name, groups, containers in [("1 group", 1, 0), ("1,000 groups", 1000, 0), ("1 group, 100 container groups", 1, 100)]:
        ours, theirs = no_op(groups, containers)
        work = f"No-op preview, {name}"
        yield row(work, "CPU time", "ms", ours.cpu * 1000, theirs.cpu * 10, "1/100", theirs.cpu * 1000)
        yield row(work, "Peak memory", "MiB", ours.mib, theirs.mib / 10, "1/10", theirs.mib)


def throttled() -> Iterator[Row]:
    with emulator("--throttle") as azure:
        first = azure.workload("up --yes", groups=10, containers=990)
        refused = sum(count for kind, count in first.requests.items() if kind.endswith(" 429"))
        work = "First deployment of 1,000, throttled"
        yield row(work, "Time", "s", first.seconds, 88, "1.1 × the write bucket's 80 s")
        yield row(work, "Requests answered 429", "%", 100 * refused / first.requests.total(), 1)


def graph() -> Iterator[Row]:
    depth, operation, retry_after = 10, 2.5, 1
    with emulator("--operation-time", str(int(operation * 1000)), "--retry-after", str(retry_after)) as azure:
        run = azure.workload("up --yes", groups=1, containers=200, depth=depth)
    demanded = depth * (-operation % retry_after)
    basis = f"1.05 × the critical path's {depth * operation:.0f} s, and {demanded:.0f} s of `Retry-After`"
    yield row("200 slow resources, 10 deep and 20 wide", "Time", "s", run.seconds, 1.05 * depth * operation + demanded, basis)


def scale() -> Iterator[Row]:
    def deploy(size: int, depth: int = 0) -> tuple[Usage, Usage]:
        sizes = {"groups": size // 100, "containers": size - size // 100, "depth": depth}
        with emulator() as azure:
            return azure.workload("up --yes", **sizes), azure.workload(NO_OP, **sizes)

    small, large = [[deploy(size) for _ in range(3)] for size in (1000, 10_000)]
    yield row("No-op preview, 1,000 resources in 10 groups", "Requests", "", small[0][1].requests.total(), 50)
    for at, name in enumerate(["First deployment", "No-op preview"]):
        few, many = [median(3, iter([pair[at] for pair in runs]).__next__) for runs in (small, large)]
        work, basis = f"{name} of 10,000", "12 × that of 1,000"
        yield row(work, "Time", "s", many.seconds, 12 * few.seconds, basis)
        if at == 0:
            yield row(work, "Bytes written", "MiB", many.written / 2**20, 12 * few.written / 2**20, basis)
        yield row(work, "Peak memory", "MiB", many.mib, 300)
    chain, _ = deploy(10_102, depth=10_001)
    yield row("First deployment of a chain 10,000 deep", "Peak memory", "MiB", chain.mib, 300)


def project(folder: Path, manifest: str, source: str) -> Path:
    """A crate as a user would make it, with this repository's locked versions."""
    (folder / "src").mkdir(parents=True)
    (folder / "Cargo.toml").write_text(manifest.replace("NAME", folder.name))
    (folder / "src/main.rs").write_text(source)
    shutil.copy(ROOT / "Cargo.lock", folder)
    subprocess.run(["cargo", "fetch", "--quiet"], cwd=folder, check=True)
    return folder


def builds() -> Iterator[Row]:
    source = (ROOT / "examples/quickstart.rs").read_text()
    # Cargo compiles a path dependency incrementally, and one from a registry or from git not.
    template = TEMPLATE.read_text().replace("SOURCE", f'{{ git = "{ROOT.as_uri()}" }}')
    toolchain = {name: os.environ.get(name, str(Path.home() / home)) for name, home in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")]}
    toolchain["PATH"] = os.environ["PATH"]
    with tempfile.TemporaryDirectory() as name, emulator() as azure:
        env = {**azure.ours, **toolchain}
        bare = project(Path(name) / "bare", BARE, "fn main() {}\n")
        ours = {
            "cargo's default profile": project(Path(name) / "plain", template.split("[dev-dependencies]")[0], source),
            "the profile that `new` writes": project(Path(name) / "new", template, source),
        }

        def cold(crate: Path) -> float:
            shutil.rmtree(crate / "target", ignore_errors=True)
            return measure(["cargo", "build", "--offline"], env, crate).seconds

        # In turn, so that a slow minute of the machine does not fall on one of them.
        rounds = [[cold(crate) for crate in (bare, *ours.values())] for _ in range(3)]
        floor, *colds = map(statistics.median, zip(*rounds, strict=True))
        for profile, seconds in zip(ours, colds, strict=True):
            basis = f"1.25 × the {floor:.0f} s of azure_identity alone"
            yield row(f"Cold debug build of the quickstart, {profile}", "Time", "s", seconds, 1.25 * floor, basis)

        tags = itertools.count()

        def edit(crate: Path) -> Usage:
            (crate / "src/main.rs").write_text(source.replace("nginx:1.27", f"nginx:1.28.{next(tags)}"))
            return measure(["cargo", "run", "--offline", "--", "preview"], env, crate)

        for profile, crate in ours.items():
            measure(["cargo", "run", "--offline", "--", "up", "--yes"], env, crate)
            seconds, theirs = median(5, partial(edit, crate)).seconds, no_op(1, 0)[1].seconds
            work = f"Edit a line, `cargo run -- preview`, {profile}"
            yield row(work, "Time", "s", seconds, theirs, "a no-op plan of 1 group", theirs)


PARTS: dict[str, Callable[[], Iterator[Row]]] = {part.__name__: part for part in (previews, throttled, graph, scale, builds)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    chosen: list[str] = parser.parse_args().parts
    if unknown := set(chosen) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    if not (TERRAFORM / "bin/terraform").exists():
        packages = ["terraform=1.15", "terraform-provider-azurerm=4.74"]
        subprocess.run(["micromamba", "create", "-y", "-q", "-p", str(TERRAFORM), "-c", "conda-forge", *packages], check=True)
    crates = ["-p", "azure-native-benchmarks", "-p", "azure-native-emulator", "--features", "azure-native-emulator/server"]
    subprocess.run(["cargo", "build", "--release", *crates], cwd=ROOT, check=True)
    rows: list[Row] = []
    for part in chosen or PARTS:
        for measured in PARTS[part]():
            print(line(measured), flush=True)
            rows.append(measured)
    if not chosen:
        publish(rows)


if __name__ == "__main__":
    main()
