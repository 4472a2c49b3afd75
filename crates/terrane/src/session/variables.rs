//! The values of root variables. Later sources win: the environment, the automatic files, then the flags in order.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use terrane_config::{Config, Variable, VariableSource, automatic_variables_files, read_variables_file};
use terrane_lang::evaluate_constant;
use terrane_plan::Plan;
use terrane_syntax::{Diagnostic, Diagnostics, SourceFile, Span, parse_expression};
use terrane_value::{Type, Value};

use super::variable_flags::{VariableArguments, VariableFlag};
use crate::context::{Context, failed};

type Found = Result<Option<(Value, Option<Span>)>, Diagnostics>;

enum Given {
    Environment(String),
    Flag(String),
    File { value: Value, name_span: Span, value_span: Span, named_by_flag: bool },
}

pub struct Variables {
    context: Context,
    given: BTreeMap<String, Given>,
    /// What was wrong in the files. It waits until the configuration has said which lines hold secrets.
    faults: Diagnostics,
    files: Vec<Arc<SourceFile>>,
    may_prompt: bool,
    missing_is_unknown: bool,
    /// Held while a question is open, so that only one is.
    answers: tokio::sync::Mutex<HashMap<String, Option<String>>>,
    /// The values of a saved plan, which replace all others but those of ephemeral variables.
    planned: OnceLock<BTreeMap<String, Value>>,
}

impl Variables {
    pub fn read(context: &Context, arguments: &VariableArguments, may_prompt: bool) -> Result<Arc<Self>, Diagnostics> {
        Ok(Arc::new(Self { may_prompt, ..Self::gather(context, arguments)? }))
    }

    /// As [`Self::read`], but a required variable that has no value is unknown rather than an error.
    pub fn read_leniently(context: &Context, arguments: &VariableArguments) -> Result<Arc<Self>, Diagnostics> {
        Ok(Arc::new(Self { missing_is_unknown: true, ..Self::gather(context, arguments)? }))
    }

    /// For the files of the test directory, whose own automatic files come last, as in Terraform.
    pub fn read_for_tests(
        context: &Context,
        arguments: &VariableArguments,
        directory: &Path,
    ) -> Result<Arc<Self>, Diagnostics> {
        let mut variables = Self::gather(context, arguments)?;
        if directory.is_dir() {
            let names = automatic_variables_files(directory).map_err(failed("cannot list the test directory"))?;
            names.iter().for_each(|name| variables.add_file(&directory.join(name), false));
        }
        Ok(Arc::new(variables))
    }

    /// As [`Self::check`], where a value may also be meant for a test file or the module of a run.
    pub fn check_for_tests(&self, config: &Config) -> Diagnostics {
        let is_read = |name: &str| {
            let runs = config.test_files().iter().flat_map(|file| &file.runs);
            let mut texts = runs.map(|run| run.span.file().text());
            declarations(config).any(|it| &*it.name == name) || texts.any(|text| text.contains(&format!("var.{name}")))
        };
        let flags = self.given.iter().filter(|(name, given)| matches!(given, Given::Flag(_)) && !is_read(name));
        let warnings = flags.map(|(name, _)| {
            Diagnostic::warning(format!("a value is given for `{name}`, which no module or test file reads"))
                .help("drop the -var")
                .suggest(name, declarations(config).map(|variable| &variable.name))
        });
        self.faults.iter().cloned().chain(warnings).collect()
    }

    fn gather(context: &Context, arguments: &VariableArguments) -> Result<Self, Diagnostics> {
        let from_environment = std::env::vars_os()
            .filter_map(|(name, text)| Some((name.to_str()?.strip_prefix("TF_VAR_")?.to_owned(), text.into_string())));
        let mut variables = Self {
            context: context.clone(),
            given: BTreeMap::new(),
            faults: Diagnostics::new(),
            files: Vec::new(),
            may_prompt: false,
            missing_is_unknown: false,
            answers: Default::default(),
            planned: OnceLock::new(),
        };
        for (name, text) in from_environment {
            let text = text.map_err(|_| Diagnostic::error(format!("TF_VAR_{name} is not UTF-8 text")))?;
            variables.given.insert(name, Given::Environment(text));
        }
        for path in automatic_variables_files(&context.folder).map_err(failed("cannot list the working folder"))? {
            variables.add_file(&context.reach(path), false);
        }
        for flag in &arguments.0 {
            match flag {
                VariableFlag::File(path) => variables.add_file(path, true),
                VariableFlag::Assignment(assignment) => {
                    let (name, text) = assignment.split_once('=').ok_or_else(|| {
                        Diagnostic::error("a -var has no `=`")
                            .help("write -var 'NAME=VALUE', or -var-file=FILE for a file")
                    })?;
                    variables.given.insert(name.to_owned(), Given::Flag(text.to_owned()));
                }
            }
        }
        Ok(variables)
    }

    fn add_file(&mut self, path: &Path, named_by_flag: bool) {
        let (assignments, faults) = read_variables_file(path);
        let mut spans =
            assignments.iter().map(|line| &line.name_span).chain(faults.iter().flat_map(|fault| &fault.span));
        self.files.extend(spans.next().map(|span| Arc::clone(span.file())));
        self.faults.extend(faults);
        self.given.extend(assignments.into_iter().map(|line| {
            let (value, name_span, value_span) = (line.value, line.name_span, line.value_span);
            (line.name.to_string(), Given::File { value, name_span, value_span, named_by_flag })
        }));
    }

    /// Keeps the lines of files that may set a secret out of all diagnostics.
    pub fn conceal_secrets(&self, config: &Config) {
        let secrets: Vec<_> = declarations(config).filter(|variable| is_secret(variable)).collect();
        for file in self.files.iter().filter(|file| secrets.iter().any(|secret| file.text().contains(&*secret.name))) {
            self.context.ui.conceal(file.name());
        }
    }

    /// Reports the faults of the files, and values for variables that are not declared.
    pub fn check(&self, config: &Config) -> Diagnostics {
        let declared = &config.root().module.variables;
        let undeclared = self.given.iter().filter(|(name, _)| !declared.contains_key(name.as_str()));
        let mut diagnostics = self.faults.clone();
        diagnostics.extend(undeclared.filter_map(|(name, given)| {
            let summary = format!("a value is given for `{name}`, but the root module declares no such variable");
            let diagnostic = match given {
                // One environment serves many configurations.
                Given::Environment(_) => return None,
                Given::Flag(_) => Diagnostic::error(summary).help("declare it in a `variable` block, or drop the -var"),
                // Nothing says whether its value is a secret.
                Given::File { name_span, .. } => Diagnostic::warning(summary).at(name_span).hide_source(),
            };
            Some(diagnostic.suggest(name, declared.keys()))
        }));
        diagnostics
    }

    /// Asks for all that is missing, in order of name, so that nobody waits for the answers behind a lock.
    pub async fn ask_for_missing(&self, config: &Config) {
        for variable in
            config.root().module.variables.values().filter(|variable| !self.given.contains_key(&*variable.name))
        {
            self.ask(variable).await;
        }
    }

    /// Answers from a saved plan from now on. Only its ephemeral variables may, and must, be given again.
    pub fn follow(&self, plan: &Plan, config: &Config) -> Result<(), Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        for (name, variable) in &config.root().module.variables {
            let given = self.given.get(&**name);
            if given.is_none() && plan.ephemeral_variables.iter().any(|needed| **needed == **name) {
                let error = Diagnostic::error(format!("the ephemeral variable `{name}` must be given again"));
                diagnostics
                    .push(error.at(&variable.span).detail("It was set for the plan, and no plan holds its value."));
            }
            let converted =
                |value: Value| variable.constraint.as_ref().map_or(Some(value.clone()), |ty| ty.convert(&value).ok());
            let (Some(given), Some(planned)) = (given, plan.variables.get(&**name)) else { continue };
            if self.supplied(variable).ok().flatten().and_then(|(value, _)| converted(value))
                == converted(planned.clone())
            {
                continue;
            }
            let summary = format!("the saved plan was made with another value of `{name}`");
            diagnostics.extend(match given {
                // A flag given to `plan` has overridden it, as a rule.
                Given::File { named_by_flag: false, .. } => None,
                Given::Environment(_) => {
                    Some(Diagnostic::warning(summary).detail(format!("TF_VAR_{name} has no effect.")))
                }
                _ => Some(Diagnostic::error(summary).help("leave the variable out, or make a new plan")),
            });
        }
        self.planned.get_or_init(|| plan.variables.clone());
        self.context.ui.warn_or_fail(diagnostics)
    }

    fn supplied(&self, variable: &Variable) -> Found {
        let name = &variable.name;
        match self.given.get(&**name) {
            None => Ok(None),
            Some(Given::File { value, value_span, .. }) => Ok(Some((value.clone(), Some(value_span.clone())))),
            Some(Given::Flag(text)) => from_text(variable, text, &format!("<-var {name}>")),
            Some(Given::Environment(text)) => from_text(variable, text, &format!("<TF_VAR_{name}>")),
        }
    }

    /// `None` if there is no need to ask, or nobody answers.
    async fn ask(&self, variable: &Variable) -> Option<String> {
        if !self.may_prompt || variable.default.is_some() {
            return None;
        }
        let mut answers = self.answers.lock().await;
        if let Some(answer) = answers.get(&*variable.name) {
            return answer.clone();
        }
        let description = variable.description.iter().flat_map(|text| text.lines()).map(|line| format!("\n  {line}"));
        let question = format!("var.{}{}", variable.name, description.collect::<String>());
        let answer = self.context.ui.ask(&question, is_secret(variable)).await.ok();
        answers.insert(variable.name.to_string(), answer.clone());
        answer
    }
}

/// The variables that take values from outside: those of the root module, and those of its tests if they are loaded.
fn declarations(config: &Config) -> impl Iterator<Item = &Variable> {
    let roots = std::iter::once(config).chain(config.run_modules().map(|config| &**config));
    let of_modules = roots.flat_map(|config| config.root().module.variables.values().map(|variable| &**variable));
    of_modules.chain(config.test_files().iter().flat_map(|file| file.declared.values()))
}

fn is_secret(variable: &Variable) -> bool {
    variable.sensitive || variable.ephemeral
}

/// Text is a string for a variable with a primitive type or none, and an expression for any other.
fn from_text(variable: &Variable, text: &str, origin: &str) -> Found {
    if variable.constraint.as_ref().is_none_or(|constraint| constraint.ty.is_primitive()) {
        return Ok(Some((Value::string(text), None)));
    }
    let value = parse_expression(&SourceFile::new(origin, text)).and_then(|expr| evaluate_constant(&expr));
    value.map(|value| Some((value, None))).map_err(|diagnostics| {
        let invalid =
            Diagnostic::error(format!("the value given for `{}` is not a constant expression", variable.name));
        let invalid = invalid.help(r#"for this type, write it as in a file, with strings in quotes: '["a", "b"]'"#);
        if is_secret(variable) {
            // Even a summary may quote a word of the text.
            return invalid.at(&variable.span).into();
        }
        diagnostics.map(|cause| {
            let mut diagnostic = invalid.clone().label(&cause.summary);
            diagnostic.span = cause.span.clone();
            diagnostic
        })
    })
}

impl VariableSource for Variables {
    fn value(&self, variable: &Variable) -> Result<Option<Value>, Diagnostics> {
        self.faults.clone().into_result(())?;
        if let Some(planned) = self.planned.get().filter(|_| !variable.ephemeral) {
            return Ok(planned.get(&*variable.name).cloned());
        }
        let answer = self.answers.try_lock().ok().and_then(|answers| answers.get(&*variable.name)?.clone());
        let found = answer.map_or_else(|| self.supplied(variable), |text| from_text(variable, &text, "<answer>"));
        Ok(found?.map(|(value, _)| value))
    }

    fn workspace(&self) -> Result<String, Diagnostics> {
        crate::backend::workspace(&self.context)
    }

    fn original_folder(&self) -> Option<&Path> {
        Some(&self.context.original_folder)
    }
}

#[async_trait::async_trait]
impl terrane_engine::Variables for Variables {
    async fn given(&self, variable: &Variable) -> Found {
        if let Some(planned) = self.planned.get().filter(|_| !variable.ephemeral) {
            return Ok(planned.get(&*variable.name).map(|value| (value.clone(), None)));
        }
        if let Some(found) = self.supplied(variable)? {
            return Ok(Some(found));
        }
        if self.missing_is_unknown && variable.default.is_none() {
            return Ok(Some((Value::unknown(Type::Dynamic), None)));
        }
        self.ask(variable).await.map_or(Ok(None), |text| from_text(variable, &text, "<answer>"))
    }

    async fn is_missing(&self, variable: &Variable) -> bool {
        let name = &*variable.name;
        !self.given.contains_key(name) && self.answers.lock().await.get(name).is_none_or(Option::is_none)
    }
}
