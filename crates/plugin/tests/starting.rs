//! Programs that are no working provider. Real ones are tried by the end-to-end tests.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use terrane_plugin::{Package, PluginFactory, Settings, shut_down};
use terrane_provider::ProviderFactory;

async fn failure(program: &Path) -> String {
    let package = Package { source: "acme/thing".parse().unwrap(), program: program.into(), hash: None };
    let factory = PluginFactory::new(package, Settings { cache_folder: None, terraform_version: "1.0.0".into() });
    factory.start().await.err().expect("it cannot start").to_string()
}

/// One test, since a script cannot be run while another thread's child holds it open for writing.
#[tokio::test]
async fn a_program_that_does_not_serve_is_named_with_the_reason_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let (program, note) = (folder.path().join("provider"), folder.path().join("note"));
    assert!(failure(&program).await.contains("could not be run"));
    for (script, reason) in [
        ("echo 'no licence' >&2; exit 3", "(exit status: 3) after printing:\n\nno licence"),
        ("echo 'usage: thing'; exec sleep 600", "usage: thing"),
        ("echo '1|4|unix|x|netrpc'; exec sleep 600", "protocol 4"),
        ("echo \"1|5|unix|$PLUGIN_UNIX_SOCKET_DIR/none|grpc|\"; kill -9 $$", "SIGKILL"),
        #[cfg(target_os = "linux")]
        ("echo \"slack: $(cat /proc/self/timerslack_ns) ns\"; exec sleep 600", "slack: 500000 ns"),
    ] {
        let text = format!("#!/bin/sh\necho $$ $PLUGIN_UNIX_SOCKET_DIR > '{}'\n{script}\n", note.display());
        std::fs::write(&program, text).unwrap();
        std::fs::set_permissions(&program, PermissionsExt::from_mode(0o700)).unwrap();
        let message = failure(&program).await;
        assert!(message.contains("acme/thing") && message.contains(reason), "{message}");

        shut_down();
        let note = std::fs::read_to_string(&note).unwrap();
        let (pid, socket_folder) = note.trim().split_once(' ').unwrap();
        let pid = rustix::process::Pid::from_raw(pid.parse().unwrap()).unwrap();
        assert!(rustix::process::test_kill_process(pid).is_err(), "{script}");
        assert!(!Path::new(socket_folder).exists(), "{script}");
    }
}
