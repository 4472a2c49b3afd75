//! From declarations to methods and key providers: evaluating their arguments, and following their references.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use terrane_backend::{KeyService, KeyServiceKind};
use terrane_lang::{Functions, Mode, Scope, evaluate};
use terrane_syntax::{Diagnostic, Diagnostics, Expr, ExprKind, Span, Traversal};
use terrane_value::{Name, Type, Value, convert};

use crate::RootValues;
use crate::arguments::Arguments;
use crate::declarations::{ALIAS, Declarations, Declared, Target};
use crate::envelope::Methods;
use crate::external::Program;
use crate::key_provider::{KeyProvider, Source};
use crate::method::{Cipher, Method};
use crate::passphrase::Derivation;

/// Deeper than anybody chains key providers, so it is a cycle.
const LONGEST_CHAIN: usize = 32;

pub struct Resolver {
    pub declarations: Declarations,
    folder: PathBuf,
    values: RootValues,
    /// By address. The state and the plan share each one, and so its keys.
    key_providers: Mutex<HashMap<String, Arc<KeyProvider>>>,
}

impl Resolver {
    pub fn new(declarations: Declarations, folder: &Path, values: RootValues) -> Self {
        Self { declarations, folder: folder.to_owned(), values, key_providers: Mutex::default() }
    }

    pub fn methods(&self, target: &Target) -> Result<Methods, Diagnostics> {
        let mut is_enforced = false;
        for expr in &target.enforced {
            let flag = convert(&self.evaluate(expr)?, &Type::Bool);
            let flag = flag.map_err(|_| Diagnostic::error("`enforced` must be true or false").at(expr.span()))?;
            is_enforced |= flag.as_bool() == Some(true);
        }
        let mut methods = Vec::new();
        for target in std::iter::successors(Some(target), |target| target.fallback.as_deref()) {
            let expr = target.method.as_ref().ok_or_else(|| {
                let summary =
                    if is_enforced { "encryption is enforced, but has no `method`" } else { "`method` is missing" };
                Diagnostic::error(summary).at(&target.span).help("set it in this block, or in TF_ENCRYPTION")
            })?;
            let method = self.method(self.declared("method", &self.evaluate(expr)?, expr.span())?)?;
            if is_enforced && method.is_none() {
                let error = Diagnostic::error("encryption is enforced, which forbids the method `unencrypted`");
                return Err(error.at(expr.span()).help("set `enforced = false` until the migration is over").into());
            }
            methods.push(method);
        }
        Ok(Methods(methods))
    }

    /// `None` for `unencrypted`.
    fn method(&self, (address, declared): (&String, &Declared)) -> Result<Option<Method>, Diagnostics> {
        let arguments = self.arguments(declared)?;
        let keys = self.key_provider_in(&arguments, "keys", 0)?;
        let cipher = match &*declared.block.labels[0] {
            "unencrypted" => return Ok(None),
            "external" => Cipher::External {
                encrypt: Program::new(arguments.command("encrypt_command")?, &self.folder),
                decrypt: Program::new(arguments.command("decrypt_command")?, &self.folder),
            },
            _ if keys.is_none() => return Err(arguments.missing("keys").into()),
            _ => Cipher::AesGcm { associated_data: arguments.bytes("aad")?.unwrap_or_default() },
        };
        Ok(Some(Method { address: address.clone(), keys, cipher }))
    }

    fn key_provider_in(
        &self,
        arguments: &Arguments,
        name: &str,
        depth: usize,
    ) -> Result<Option<Arc<KeyProvider>>, Diagnostics> {
        let Some((value, span)) = arguments.given.get(name) else { return Ok(None) };
        if depth == LONGEST_CHAIN {
            return Err(arguments
                .fault(name, "leads round in a circle")
                .help("end the chain with a passphrase")
                .into());
        }
        let (address, declared) = self.declared("key_provider", value, span)?;
        if let Some(known) = self.key_providers.lock().get(address) {
            return Ok(Some(known.clone()));
        }
        let mut arguments = self.arguments(declared)?;
        let metadata_name = arguments.text(ALIAS)?.filter(|alias| !alias.is_empty()).unwrap_or(address.clone());
        arguments.given.remove(ALIAS);
        let (kind, chain) = (&*declared.block.labels[0], self.key_provider_in(&arguments, "chain", depth + 1)?);
        if chain.as_ref().is_some_and(|chain| chain.stores_under(&metadata_name)) {
            return Err(arguments.fault(ALIAS, "is the same as that of a key provider in this one's chain").into());
        }
        let source = match KeyServiceKind::named(kind) {
            Some(kind) => Source::Service(key_service(kind, &arguments)?),
            None if kind == "external" => Source::External(Program::new(arguments.command("command")?, &self.folder)),
            None => Source::Passphrase(Derivation::new(&arguments, chain.is_some())?),
        };
        let provider = Arc::new(KeyProvider::new(address.clone(), metadata_name, source, chain));
        self.key_providers.lock().insert(address.clone(), provider.clone());
        Ok(Some(provider))
    }

    /// The block of this kind that a value refers to.
    fn declared(&self, kind: &str, value: &Value, span: &Span) -> Result<(&String, &Declared), Diagnostic> {
        let found = value.as_str().and_then(|address| self.declarations.blocks.get_key_value(address));
        found.filter(|(_, declared)| &*declared.block.kind == kind).ok_or_else(|| {
            Diagnostic::error(format!("this must refer to a `{kind}` block"))
                .at(span)
                .help(format!("write `{kind}.TYPE.NAME`"))
        })
    }

    fn arguments(&self, declared: &Declared) -> Result<Arguments, Diagnostics> {
        let mut given = BTreeMap::new();
        for attribute in &declared.content.attributes {
            given.insert(attribute.name.clone(), (self.evaluate(&attribute.expr)?, attribute.name_span.clone()));
        }
        for block in &declared.content.blocks {
            let (attributes, diagnostics) = block.body.attributes();
            let members = diagnostics.into_result(attributes)?.into_iter();
            let members = members.map(|member| Ok((member.name, self.evaluate(&member.expr)?)));
            let object = Value::object(members.collect::<Result<Vec<_>, Diagnostics>>()?);
            given.insert(block.kind.clone(), (object, block.header.clone()));
        }
        given.retain(|_, (value, _)| !value.is_null());
        Ok(Arguments { given, header: declared.block.header.clone() })
    }

    /// The value of a key provider or a method is its address.
    fn evaluate(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        let mut roots: BTreeMap<Name, BTreeMap<Name, Value>> = BTreeMap::new();
        for traversal in expr.traversals() {
            let members = roots.entry(traversal.root.clone()).or_default();
            if matches!(&*traversal.root, "key_provider" | "method") {
                self.check_declared(traversal)?;
                members.extend(self.addresses(&traversal.root));
            } else {
                let head = Traversal { steps: traversal.steps.iter().take(1).cloned().collect(), ..traversal.clone() };
                let value = (self.values)(&Expr::new(ExprKind::Traversal(head), traversal.span()))?;
                members.extend(traversal.steps.first().and_then(|step| Some((step.as_attribute()?.clone(), value))));
            }
        }
        let roots = roots.into_iter().map(|(root, members)| (root, Value::object(members)));
        let value = evaluate(expr, &Scope::new(Functions::new(&self.folder, Mode::Validate), roots))?;
        if !value.is_wholly_known() {
            return Err(Diagnostic::error("this must be known before the state is read").at(expr.span()).into());
        }
        Ok(value.unmarked())
    }

    fn check_declared(&self, traversal: &Traversal) -> Result<(), Diagnostic> {
        let names: Vec<_> = traversal.steps.iter().map_while(|step| step.as_attribute()).collect();
        let [kind, name, ..] = names[..] else { return Ok(()) };
        let (address, blocks) = (format!("{}.{kind}.{name}", traversal.root), &self.declarations.blocks);
        if blocks.contains_key(&address) {
            return Ok(());
        }
        let error = Diagnostic::error(format!("`{address}` is not declared")).at(&traversal.span());
        Err(error.help("declare it in the `encryption` block, or in TF_ENCRYPTION").suggest(&address, blocks.keys()))
    }

    /// Those of one kind of block, by type and name.
    fn addresses(&self, kind: &str) -> impl Iterator<Item = (Name, Value)> {
        let mut types: BTreeMap<Name, Vec<(Name, Value)>> = BTreeMap::new();
        for (address, Declared { block, .. }) in self.declarations.blocks.iter().filter(|it| &*it.1.block.kind == kind)
        {
            types
                .entry(block.labels[0].clone())
                .or_default()
                .push((block.labels[1].clone(), Value::string(&**address)));
        }
        types.into_iter().map(|(name, members)| (name, Value::object(members)))
    }
}

fn key_service(kind: KeyServiceKind, arguments: &Arguments) -> Result<KeyService, Diagnostic> {
    let mut service = KeyService::new(kind);
    for (name, (value, span)) in &arguments.given {
        service.set(name, value).map_err(|reason| Diagnostic::error(reason).at(span))?;
    }
    service.check().map_err(|reason| Diagnostic::error(reason).at(&arguments.header))?;
    Ok(service)
}
