//! prefab_files
