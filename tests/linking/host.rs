//! Loads the plugin, and mixes its code and its values with the host's in every way.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use ecs::ComponentId;
use libloading::Library;
use linking::{Code, Gold, Health};

fn load_plugin() -> Code {
    let host = std::env::current_exe().unwrap();
    let profile = host.ancestors().nth(2).unwrap();
    let path = profile.join(format!("examples/{DLL_PREFIX}plugin{DLL_SUFFIX}"));
    // SAFETY: the plugin is built together with this program, has this function, and is never unloaded.
    unsafe {
        let library = Box::leak(Box::new(Library::new(path).unwrap()));
        library.get::<fn() -> Code>(b"plugin_code").unwrap()()
    }
}

fn is_as_expected(outcome: &Result<(), String>, is_unchanged: bool) -> bool {
    if cfg!(feature = "once") {
        return outcome.is_ok();
    }
    let says_how = |message: &String| message.contains("link it only once");
    outcome.as_ref().is_err_and(says_how) && is_unchanged
}

#[test]
fn a_second_copy_is_refused_and_a_shared_one_works() {
    // The plugin meets these types in the other order, so that in a table of its own each has the other's position.
    _ = [ComponentId::of::<Gold>(), ComponentId::of::<Health>()];
    let (host, plugin) = (linking::code(), load_plugin());

    let mut faults = Vec::new();
    for (code, cases) in [(&host, host.mixes), (&plugin, plugin.calls)] {
        for &(name, case) in cases {
            let (mut ours, mut theirs) = ((host.new_game)(), (plugin.new_game)());
            let before = [(host.checksum)(&ours), (plugin.checksum)(&theirs)];
            let outcome = (code.attempt)(case, &mut ours, &mut theirs);
            let after = [(host.checksum)(&ours), (plugin.checksum)(&theirs)];
            if !is_as_expected(&outcome, before == after) {
                faults.push(format!("{name}: {outcome:?}, from {before:?} to {after:?}"));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
