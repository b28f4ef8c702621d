//! Random edits to a module whose functions call each other and share attributes and globals.

use fastrand::Rng;
use wavecheck_incremental::{Need, Route};

use crate::document::{Document, HSA, looping};

struct Function {
    name: usize,
    step: usize,
    /// Has a lower number, which rules out recursion. A function that is not defined is declared.
    callee: Option<usize>,
    is_internal: bool,
    has_attributes: bool,
    reads_global: bool,
}

struct Module {
    functions: Vec<Function>,
    names: usize,
    attribute: &'static str,
    visibility: &'static str,
}

impl Module {
    fn function(&mut self, rng: &mut Rng) -> Function {
        self.names += 1;
        let mut sometimes = || rng.u8(..5) == 0;
        Function {
            name: self.names,
            is_internal: sometimes(),
            has_attributes: sometimes(),
            reads_global: sometimes(),
            callee: sometimes().then(|| rng.usize(..self.names)),
            step: rng.usize(1..1000),
        }
    }

    fn edit(&mut self, rng: &mut Rng) {
        let (new, length) = (self.function(rng), self.functions.len());
        let (one, other) = (rng.usize(..length), rng.usize(..length));
        match rng.u8(..7) {
            0 => self.functions[one].step = new.step,
            1 => self.functions.insert(one, new),
            2 => drop(self.functions.remove(one)),
            3 => self.functions[one].name = new.name,
            4 => self.functions.swap(one, other),
            5 => {
                self.attribute = rng
                    .choice(["nounwind", "optsize", "noinline optnone"])
                    .unwrap()
            }
            _ => self.visibility = rng.choice(["", "hidden", "internal"]).unwrap(),
        }
    }

    fn text(&self) -> String {
        let mut text = format!("@g = {} addrspace(1) global i32 0\n", self.visibility);
        for function in &self.functions {
            let mut code = looping(&format!("f{}", function.name), function.step);
            let mut replace_if = |wanted: bool, old: &str, new: &str| {
                code = code.replacen(old, new, usize::from(wanted));
            };
            let callee = function.callee.unwrap_or_default();
            let call = format!("  call void @f{callee}(ptr addrspace(1) %p, i32 1)\n  ret");
            replace_if(function.callee.is_some(), "  ret", &call);
            replace_if(function.is_internal, "define", "define internal");
            replace_if(function.has_attributes, ") {", ") #0 {");
            replace_if(
                function.reads_global,
                "%i, ptr addrspace(1) %p",
                "%i, ptr addrspace(1) @g",
            );
            text += &code;
        }
        for name in (0..self.names).filter(|&name| self.functions.iter().all(|it| it.name != name))
        {
            text += &format!("declare void @f{name}(ptr addrspace(1), i32)\n");
        }
        text + &format!("attributes #0 = {{ {} }}\n", self.attribute)
    }
}

#[track_caller]
fn check(seed: u64, command: &str) {
    let rng = &mut Rng::with_seed(seed);
    let mut module = Module {
        functions: Vec::new(),
        names: 0,
        attribute: "nounwind",
        visibility: "",
    };
    module.functions = (0..12).map(|_| module.function(rng)).collect();
    let mut document = Document::open(command, &module.text());
    for edit in 0..15 {
        module.edit(rng);
        document.set(module.text());
        let route = document.check(Need::FunctionBodies);
        assert!(!matches!(route, Route::Whole(_)), "edit {edit}: {route:?}");
    }
}

#[test]
fn assembly() {
    check(1, HSA);
}

#[test]
fn assembly_from_global_isel() {
    check(
        2,
        "llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 -global-isel",
    );
}

#[test]
fn mir() {
    check(3, "llc -mtriple=amdgcn -mcpu=gfx1030 -stop-after=greedy");
}
