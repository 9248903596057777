//! Tests of import. `.ci/suites/import` also compiles and runs what it writes.

mod exports;
#[cfg(feature = "emulator")]
mod programs;

use super::{ImportError, check_free, save};

#[test]
fn an_existing_file_is_kept_unless_forced() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("src/main.rs");
    save(&file, "// first\n", false).unwrap();
    assert!(matches!(check_free(&file, false), Err(ImportError::Exists(_))));
    assert!(matches!(save(&file, "// second\n", false), Err(ImportError::Exists(_))));
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "// first\n");
    save(&file, "// third\n", true).unwrap();
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "// third\n");
    assert!(matches!(check_free(folder.path(), true), Err(ImportError::Write(..))));
}
