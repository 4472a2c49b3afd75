use std::path::{Path, PathBuf};

use terrane_syntax::{Diagnostic, Diagnostics, Expr};

use super::constants::Constants;
use super::{Files, LoadOptions, ModuleRequest, Nodes, Origin, ResolvedModule, versions};
use crate::decode::version_requirement;
use crate::dialect::names_opentofu_registry;
use crate::snapshot::Destination;
use crate::{Config, Dialect, ModuleCall, ModuleNode, VersionConstraints, files};

pub(super) struct Disk<'a> {
    pub(super) root: &'a Path,
    pub(super) options: LoadOptions<'a>,
}

impl Disk<'_> {
    fn read(&self, names: impl Iterator<Item = PathBuf>) -> (Files, Diagnostics) {
        let mut errors = Diagnostics::new();
        (names.filter_map(|name| errors.collect(files::read(self.root, &name))).collect(), errors)
    }

    pub(super) fn resolve(&self, caller: &ModuleNode, request: &ModuleRequest) -> Result<ResolvedModule, Diagnostics> {
        let source = request.source.replace('\\', "/");
        if !(source.starts_with("./") || source.starts_with("../")) {
            let missing = || Diagnostic::error(format!("{} is not installed", request.path)).at(request.source_span);
            return self.options.modules.ok_or_else(|| missing().help("run `terrane init`"))?.resolve(request);
        }
        if request.version.is_some() {
            let error = Diagnostic::error("a module in a local folder has no versions").at(request.source_span);
            return Err(error.help("remove `version`, or take the module from a registry").into());
        }
        let dir = files::follow_links(self.root, &files::clean(&caller.dir.join(source))).map_err(|error| {
            Diagnostic::error(format!("cannot open the folder of {}", request.path))
                .at(request.source_span)
                .detail(format!("{error}."))
                .help("a local source is relative to the folder of the module that calls it")
        })?;
        Ok(ResolvedModule { dir, version: None })
    }
}

impl Origin for Disk<'_> {
    fn files(&self, dir: &Path) -> (Files, Diagnostics) {
        match files::configuration_files(&self.root.join(dir), self.options.queries && dir == Path::new(".")) {
            Ok(names) => self.read(names.iter().map(|name| files::clean(&dir.join(name)))),
            Err(error) => (Files::new(), Diagnostic::error(error.to_string()).into()),
        }
    }

    fn import_files(&self) -> (Files, Diagnostics) {
        self.read(self.options.import_files.iter().cloned())
    }

    fn destination(&self, nodes: &Nodes, caller: &ModuleNode, call: &ModuleCall) -> Result<Destination, Diagnostics> {
        let mut constants = Constants::with_values(self.root, nodes, self.options.variables);
        let source_span = call.source.span();
        if *source_span == call.span {
            // The stand-in for a missing argument, which has its own error.
            return Err(Diagnostics::new());
        }
        let source = constants.text(caller, &call.source)?;
        let source = source.ok_or_else(|| Diagnostic::error("a module's `source` cannot be null").at(source_span))?;
        let version_constraints = call.version.as_ref().map(|expr| constants.text(caller, expr)).transpose()?.flatten();
        let written = version_constraints.as_deref().zip(call.version.as_ref());
        let version =
            written.map(|(text, expr)| version_requirement(VersionConstraints::for_module(text), expr.span()));
        let (path, version) = (caller.path.child(call.name.clone()), version.transpose()?);
        let request = ModuleRequest { path: &path, source: &source, source_span, version: version.as_ref() };
        let ResolvedModule { dir, version } = self.resolve(caller, &request)?;
        Ok(Destination { dir, source, version_constraints, version: version.map(|version| version.to_string()) })
    }

    fn check_constants(&self, nodes: &Nodes, callee: &ModuleNode) -> Diagnostics {
        let Some(call) = &callee.call else { return Diagnostics::new() };
        let mut constants = Constants::without_values(self.root, nodes);
        let variables = callee.module.variables.values();
        let passed = variables.filter(|variable| variable.constant && call.argument(&variable.name).is_some());
        passed.filter_map(|variable| constants.variable(callee, variable).err()).flatten().collect()
    }

    fn requirement(
        &self,
        nodes: &Nodes,
        node: &ModuleNode,
        _: &str,
        expr: &Expr,
    ) -> Result<Option<String>, Diagnostics> {
        Constants::with_values(self.root, nodes, self.options.variables).text(node, expr)
    }

    /// A plan asks its state itself. Only `required_version` cannot wait for that, and makes do with a local one.
    fn dialect(&self, config: &Config) -> Dialect {
        let says_so = |name| names_opentofu_registry(&self.root.join(name));
        let is_opentofus =
            says_so(".terraform.lock.hcl") || (versions::needs_opentofu(config) && says_so("terraform.tfstate"));
        Dialect::Terraform.or_opentofu(is_opentofus)
    }
}
