//! Reads a model of any format, with the built-in dialects and the caller's own.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use ir_core::{Bytes, Constraint, Dialect, Limits, Overlay, TensorShape, map_file};
use shape_infer::{InferOptions, MultiDialectRule, ShapeRule};

use crate::formats::{Input, Loaded};
use crate::inputs::{name_axes, replace_inputs, symbol_names, without_new_numbers};
use crate::{Error, Format, Model};

/// Reads a model with the default [`Loader`], or gives the reader's first error.
///
/// [`Loader::load`] keeps what it understood of a faulty file instead.
pub fn load(path: impl AsRef<Path>) -> Result<Model, Error> {
    let model = Loader::new().load(path)?;
    model.check_read_whole().map(|()| model)
}

/// How to read models and infer them. A new one knows every built-in dialect.
///
/// ```
/// use shapewright::Loader;
/// use shapewright::infer::RuleTable;
/// use shapewright::ir::OpDecl;
///
/// let mine = RuleTable::new("mine").op(OpDecl::new("swish").operands(1), |cx| cx.same_type(0, 0));
/// let loader = Loader::new().with_dialect(&mine, mine.clone())?.with_size("batch", 2);
///
/// let text = "swir 1\ndialect mine\ninput %x: f32[batch, 8]\n%y = mine.swish(%x)\noutput %y";
/// let model = loader.load_bytes("swish.swir", text)?;
/// let y = model.graph().find_value("y").unwrap();
/// assert_eq!(model.infer().type_of(y.id()).to_string(), "f32[2, 8]");
/// # Ok::<(), shapewright::Error>(())
/// ```
#[derive(Clone)]
pub struct Loader {
    pub(crate) dialects: Vec<Arc<dyn Dialect + Send + Sync>>,
    pub(crate) rules: MultiDialectRule,
    pub(crate) limits: Limits,
    pub(crate) inputs: Vec<(String, TensorShape)>,
    pub(crate) sizes: BTreeMap<String, usize>,
    pub(crate) constraints: Vec<Constraint>,
    pub(crate) ignores_missing_symbols: bool,
    maps_files: bool,
    trusts_declared_sizes: bool,
    format: Option<Format>,
}

impl Default for Loader {
    fn default() -> Self {
        Self::new()
    }
}

impl Loader {
    /// A loader with the built-in dialects and the default limits.
    pub fn new() -> Self {
        let loader = Self {
            dialects: Vec::new(),
            rules: MultiDialectRule::new(),
            limits: Limits::default(),
            inputs: Vec::new(),
            sizes: BTreeMap::new(),
            constraints: Vec::new(),
            ignores_missing_symbols: false,
            maps_files: true,
            trusts_declared_sizes: false,
            format: None,
        };
        let loader = loader.with_built_in(dialects::Canonical);
        Format::ALL.iter().fold(loader, |loader, format| (format.adapter().add_dialects)(loader))
    }

    /// Adds a dialect and its rule. Readers use its declarations for the operations of that name.
    ///
    /// It is refused as by [`MultiDialectRule::bind`], and so if a built-in dialect has the same name. The exception
    /// is ONNX's `com.microsoft`: your operations replace the built-in ones of the same name, and the others stay.
    ///
    /// ```
    /// # use shapewright::{Loader, infer::RuleTable, ir::OpDecl};
    /// let mine = RuleTable::new("com.microsoft").op(OpDecl::new("Gelu").operands(1), |cx| cx.set_shape(0, [7]));
    /// let loader = Loader::new().with_dialect(&mine, mine.clone())?;
    /// # #[cfg(feature = "onnx")]
    /// assert!(loader.operations(Some("com.microsoft"))?.contains(&"QuickGelu".to_owned()));
    /// # Ok::<(), shapewright::Error>(())
    /// ```
    pub fn with_dialect(
        mut self,
        dialect: &(impl Dialect + Clone + Send + Sync + 'static),
        rule: impl ShapeRule + 'static,
    ) -> Result<Self, Error> {
        self.rules.bind(dialect, rule)?;
        match self.dialects.iter_mut().find(|known| known.name() == dialect.name()) {
            Some(built_in) => *built_in = Arc::new(Overlay::new(dialect, &**built_in)),
            None => self.dialects.push(Arc::new(dialect.clone())),
        }
        Ok(self)
    }

    pub(crate) fn with_built_in(self, dialect: impl Dialect + ShapeRule + Copy + 'static) -> Self {
        self.with_dialect(&dialect, dialect).expect("the built-in dialects have distinct names")
    }

    /// Sets the limits on reading and inference.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Reads the model's file into memory, and each weight of another file when it is first used.
    ///
    /// Files are otherwise mapped, which takes no memory, but ends the process if one is cut short while in use.
    #[must_use]
    pub fn without_mapping(self) -> Self {
        Self { maps_files: false, ..self }
    }

    /// Sets the format, in place of what a path's extension says.
    #[must_use]
    pub fn with_format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Replaces the declared shape of an input.
    ///
    /// What the model says of an old symbol then holds of the new size, and hints that the change makes stale lose
    /// their sizes.
    #[must_use]
    pub fn with_input(mut self, name: &str, shape: impl Into<TensorShape>) -> Self {
        self.inputs.push((name.to_owned(), shape.into()));
        self
    }

    /// Fixes a symbol to a size. An input's unnamed axis goes by the name that reports give it, such as `?x.0`.
    #[must_use]
    pub fn with_size(mut self, symbol: &str, size: usize) -> Self {
        self.sizes.insert(symbol.to_owned(), size);
        self
    }

    /// Adds what is known of the sizes, as a precondition. Under `seq <= 512`, `min(seq, 512)` is `seq`.
    ///
    /// A size that depends on data goes by the name that reports give it, such as `'?boxes.0'`.
    #[must_use]
    pub fn with_constraint(mut self, constraint: Constraint) -> Self {
        self.constraints.push(constraint);
        self
    }

    /// Applies each size and constraint only to the models that have its symbols. The others are otherwise refused.
    #[must_use]
    pub fn with_missing_symbols_ignored(self) -> Self {
        Self { ignores_missing_symbols: true, ..self }
    }

    /// Takes the sizes that the file declares for the results of an operation without a rule.
    ///
    /// Files carry stale ones, so the report lists them among what it assumes.
    #[must_use]
    pub fn with_declared_sizes_trusted(self) -> Self {
        Self { trusts_declared_sizes: true, ..self }
    }

    /// The operations that have a rule, sorted: those of one dialect by their own names, or all as `dialect.name`.
    pub fn operations(&self, dialect: Option<&str>) -> Result<Vec<String>, Error> {
        if let Some(unknown) = dialect.filter(|&name| self.dialects().all(|known| known.name() != name)) {
            return Err(Error::no_such("dialect", unknown, self.dialects().map(Dialect::name)));
        }
        let mut names = BTreeSet::new();
        for listed in self.dialects().filter(|known| dialect.is_none_or(|name| known.name() == name)) {
            let prefix = if dialect.is_some() { String::new() } else { format!("{}.", listed.name()) };
            let table = listed.operations();
            let covered = table.iter().filter(|op| self.rules.covers(listed.name(), op.name()));
            names.extend(covered.map(|op| format!("{prefix}{}", op.name())));
        }
        Ok(names.into_iter().collect())
    }

    /// The dialects, the built-in ones first.
    pub fn dialects(&self) -> impl Iterator<Item = &dyn Dialect> {
        self.dialects.iter().map(|dialect| &**dialect as &dyn Dialect)
    }

    /// The rule for all of them.
    pub fn rules(&self) -> &MultiDialectRule {
        &self.rules
    }

    pub(crate) fn infer_options(&self) -> InferOptions {
        let options = InferOptions::default().with_limits(self.limits.clone());
        if self.trusts_declared_sizes { options.with_declared_sizes_trusted() } else { options }
    }

    /// Reads a file or folder. A model with faults is no error here: see [`Model::report`].
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Model, Error> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let is_folder_of_format =
            path.is_dir() && self.format.is_none_or(|format| Format::of_path(path) == Some(format));
        let bytes = match (is_folder_of_format, self.maps_files) {
            (true, _) => Ok(Bytes::new()),
            (false, false) => std::fs::read(path).map(Bytes::from),
            (false, true) => map_file(path),
        };
        let bytes = bytes.map_err(|source| Error::Read { name: name.clone(), source })?;
        self.read(Input { name: &name, path: Some(path), bytes, is_mapped: self.maps_files })
    }

    /// Reads a model from memory. Unless a format is set, the extension of `name` picks it.
    pub fn load_bytes(&self, name: &str, bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Model, Error> {
        self.read(Input { name, path: None, bytes: Bytes::from_owner(bytes), is_mapped: self.maps_files })
    }

    fn read(&self, input: Input<'_>) -> Result<Model, Error> {
        let by_name = || Format::of_name(Path::new(input.name));
        let format = self.format.or_else(|| input.path.map_or_else(by_name, Format::of_path));
        let format = format.ok_or_else(|| Error::UnknownFormat { name: input.name.to_owned() })?;
        let path = input.path;
        let mut loaded = (format.adapter().read)(input, self)?;
        loaded.path = loaded.path.as_deref().or(path).and_then(|path| std::path::absolute(path).ok());
        // A reader that gave up may never have reached the input, and its own error is the one to show.
        let is_complete = !loaded.diagnostics.iter().any(|diagnostic| diagnostic.is_error());
        let mut loader = self.clone();
        loader.specialize(&mut loaded).or_else(|error| if is_complete { Err(error) } else { Ok(()) })?;
        Ok(Model { format, loaded, loader, is_edited: false })
    }

    /// Applies the inputs' shapes, the constraints and the sizes, and forgets each size that the model has no use for.
    fn specialize(&mut self, loaded: &mut Loaded) -> Result<(), Error> {
        let graph = &mut loaded.graph;
        if !self.inputs.is_empty() {
            loaded.freed_inputs = without_new_numbers(graph, &self.inputs);
            loaded.diagnostics.extend(replace_inputs(graph, &self.inputs)?);
        }
        if self.sizes.is_empty() && self.constraints.is_empty() {
            return Ok(());
        }
        // A symbol that the model does not have is most likely misspelt.
        let names = symbol_names(graph);
        let check = |name: &str| match names.contains(name) {
            true => Ok(()),
            false => Err(Error::no_such("symbol", name, names.iter().map(String::as_str))),
        };
        let unless_ignored = |error| if self.ignores_missing_symbols { Ok(()) } else { Err(error) };
        self.sizes.keys().try_for_each(|name| check(name).or_else(unless_ignored))?;
        self.sizes.retain(|name, _| names.contains(name));

        // Adding the constraints resolves names such as `?x.0`, so only then do the unknown ones show.
        let mut preconditions = graph.take_preconditions();
        graph.add_written_preconditions(&self.constraints);
        for constraint in graph.take_preconditions() {
            match constraint.symbols().iter().filter_map(|symbol| symbol.name()).try_for_each(check) {
                Ok(()) => preconditions.push(constraint),
                Err(error) => unless_ignored(error)?,
            }
        }
        preconditions.into_iter().for_each(|precondition| graph.add_precondition(precondition));
        name_axes(graph, self.sizes.keys()).map(drop)
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader").field("rules", &self.rules).field("limits", &self.limits).finish_non_exhaustive()
    }
}
