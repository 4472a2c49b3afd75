//! Loading a root module together with its test files, their mock files, and the modules of their runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use terrane_address::ModulePath;
use terrane_syntax::{Body, Diagnostic, Diagnostics, parse_file};

use super::{Disk, LoadOptions, Loader, ModuleRequest, ModuleResolver, Report, ResolvedModule};
use crate::decode::Decoder;
use crate::{Config, Dialect, MockProvider, Override, RunModule, TestFile, files};

/// The `-test-directory` that need not exist.
pub const DEFAULT_TEST_DIRECTORY: &str = "tests";

pub(super) fn load(disk: &Disk, directory: &Path) -> (Config, Diagnostics) {
    let mut report = Report::default();
    let names = find(disk.root, &files::clean(directory), &mut report);
    let (mut config, _) = Loader { is_under_test: !names.is_empty(), ..Loader::new(disk) }.load(true);
    for name in names {
        let Some(mut file) = read(disk.root, &name, &mut report) else { continue };
        file.is_opentofus = config.dialect() == Dialect::OpenTofu || file.name.contains(".tofutest.");
        for index in 0..file.runs.len() {
            let path = file.module_path(&file.runs[index].name);
            if let Some(module) = &mut file.runs[index].module {
                module.config = load_module(disk, &config, &path, module, &mut report).map(Arc::new);
            }
        }
        for warning in stray_overrides(&config, &file) {
            report.after_init.insert(warning.clone());
            report.loose(warning);
        }
        config.tests.push(file);
    }
    config.report.after_init.extend(report.after_init);
    config.report.all.extend(report.all);
    config.report.all.sort();
    let diagnostics = config.report.all.clone();
    (config, diagnostics)
}

fn find(root: &Path, directory: &Path, report: &mut Report) -> Vec<PathBuf> {
    let mut folders = vec![Path::new(".")];
    if directory.is_absolute() || directory.starts_with("..") {
        let error = Diagnostic::error(format!("{} lies outside the root module's folder", directory.display()));
        report.loose(error.help("give -test-directory a relative path that stays inside it"));
    } else if root.join(directory).is_dir() {
        folders.push(directory);
    } else if directory != Path::new(DEFAULT_TEST_DIRECTORY) {
        let warning = Diagnostic::warning(format!("there is no folder {}", directory.display()));
        report.loose(warning.help("correct -test-directory"));
    }
    folders.dedup();
    let mut found = Vec::new();
    for folder in folders {
        match files::test_files(&root.join(folder)) {
            Ok(names) => found.extend(names.iter().map(|name| files::clean(&folder.join(name)))),
            Err(error) => report.loose(Diagnostic::error(error.to_string())),
        }
    }
    found.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    found
}

fn parse(root: &Path, name: &Path, diagnostics: &mut Diagnostics) -> Option<Body> {
    let file = diagnostics.collect(files::read(root, name))?;
    Some(diagnostics.absorb(parse_file(&file)))
}

fn read(root: &Path, name: &Path, report: &mut Report) -> Option<TestFile> {
    let mut decoder = Decoder::default();
    let body = parse(root, name, &mut decoder.diagnostics);
    let mut file = body.map(|body| decoder.test_file(name.display().to_string(), &body));
    if let Some(file) = &mut file {
        let mocks = file.providers.values_mut().filter_map(|provider| provider.mock.as_mut());
        mocks.for_each(|mock| complete_mock(root, mock, &mut decoder));
    }
    report.loose(decoder.diagnostics);
    file
}

fn complete_mock(root: &Path, mock: &mut MockProvider, decoder: &mut Decoder) {
    if let Some((folder, span)) = mock.source.take() {
        let names = files::list(&files::clean(&root.join(&folder)), files::is_mock_file).map_err(|error| {
            let summary = Diagnostic::error("cannot open the folder of the mock files").at(&span);
            summary.detail(format!("{error}.")).help("`source` is relative to the root module's folder")
        });
        let names = decoder.diagnostics.collect(names).unwrap_or_default();
        let paths = names.iter().map(|name| files::clean(&Path::new(&folder).join(name)));
        let bodies: Vec<_> = paths.filter_map(|path| parse(root, &path, &mut decoder.diagnostics)).collect();
        decoder.add_mock_files(mock, &bodies);
    }
    for values in mock.defaults.values_mut().chain(mock.overrides.iter_mut().map(|it| &mut it.values)) {
        values.during = values.during.or(mock.during);
    }
}

/// Files the calls of a run's module under that run.
struct WithinRun<'a>(&'a ModulePath, &'a dyn ModuleResolver);

impl ModuleResolver for WithinRun<'_> {
    fn resolve(&self, request: &ModuleRequest) -> Result<ResolvedModule, Diagnostics> {
        self.1.resolve(&ModuleRequest { path: &self.0.join(request.path), ..*request })
    }
}

fn load_module(
    disk: &Disk,
    root: &Config,
    path: &ModulePath,
    module: &RunModule,
    report: &mut Report,
) -> Option<Config> {
    let source =
        if matches!(&*module.source, "." | "..") { format!("{}/", module.source) } else { module.source.clone() };
    let request =
        ModuleRequest { path, source: &source, source_span: &module.source_span, version: module.version.as_ref() };
    let ResolvedModule { dir, version } = disk.resolve(root.root(), &request).map_err(|it| report.loose(it)).ok()?;
    let within = disk.options.modules.map(|modules| WithinRun(path, modules));
    let options = LoadOptions { modules: within.as_ref().map(|it| it as _), ..disk.options };
    let disk = Disk { options, ..*disk };
    let (mut config, diagnostics) = Loader { root_dir: dir, is_under_test: true, ..Loader::new(&disk) }.load(true);
    (config.nodes[0].source, config.nodes[0].version) = (source, version);
    config.snapshot.dialect = config.dialect().or_opentofu(root.dialect() == Dialect::OpenTofu);
    report.after_init.extend(config.report.after_init.iter().cloned());
    report.loose(diagnostics);
    Some(config)
}

/// The overrides of a mock are left out, since its files may serve many modules.
fn stray_overrides(root: &Config, file: &TestFile) -> Vec<Diagnostic> {
    let configs: Vec<&Config> = file.runs.iter().map(|run| run.config().map_or(root, |own| own)).collect();
    let of_file = file.overrides.iter().filter(|it| !configs.iter().any(|config| config.declares(&it.target)));
    let of_runs = file.runs.iter().zip(&configs);
    let of_runs = of_runs.flat_map(|(run, config)| run.overrides.iter().filter(|it| !config.declares(&it.target)));
    let warning = |stray: &Override| {
        let warning = Diagnostic::warning(format!("there is no {} to override", stray.target));
        warning.at(&stray.values.span).help("correct the `target`, or remove the block")
    };
    of_file.chain(of_runs).map(warning).collect()
}
