//! Safe functions over the C++ shim.

use std::ffi::{CStr, CString, c_char, c_int, c_uint};
use std::marker::PhantomData;
use std::{io, slice};

use super::heap;
use super::snapshot::Snapshot;
use crate::EmbeddedTool;

#[repr(C)]
struct Text<'a> {
    data: *const u8,
    size: usize,
    bytes: PhantomData<&'a [u8]>,
}

impl<'a> Text<'a> {
    fn new(bytes: &'a [u8]) -> Text<'a> {
        Text {
            data: bytes.as_ptr(),
            size: bytes.len(),
            bytes: PhantomData,
        }
    }

    /// `None` when it is empty.
    fn copied(&self) -> Option<String> {
        // SAFETY: a text that is not empty points to `size` bytes.
        let bytes = (self.size > 0).then(|| unsafe { slice::from_raw_parts(self.data, self.size) });
        bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }
}

#[repr(C)]
struct Overlay<'a> {
    name: Text<'a>,
    content: Text<'a>,
}

#[repr(C)]
struct Invocation<'a> {
    argc: c_int,
    argv: *const *const c_char,
    overlays: *const Overlay<'a>,
    overlay_count: usize,
}

#[repr(C)]
struct Ending<'a> {
    code: c_int,
    missing: Text<'a>,
}

unsafe extern "C" {
    static __start_wavecheck_constructors: unsafe extern "C" fn();
    static __stop_wavecheck_constructors: unsafe extern "C" fn();

    fn wavecheck_initialize();
    fn wavecheck_prepare(is_opt: bool);
    fn wavecheck_run<'a>(invocation: &Invocation<'a>) -> Ending<'a>;
    fn wavecheck_is_foreign(target: Text) -> bool;
    fn wavecheck_print_tables(gpu: Text);
    fn wavecheck_intrinsic_name(id: c_uint) -> Text<'static>;
}

/// The one LLVM of this process.
pub(super) struct Llvm {
    started: Snapshot,
    /// For each tool that has been used, the state just before it reads its command line.
    prepared: [Option<Snapshot>; 2],
    /// The tool for which LLVM is in that state now.
    ready: Option<EmbeddedTool>,
}

impl Llvm {
    /// # Safety
    /// Call it only once in a process.
    pub(super) unsafe fn start() -> io::Result<Llvm> {
        // SAFETY: the linker puts the two symbols around the list of static constructors.
        unsafe {
            heap::create()?;
            // After a crash LLVM calls the handler that was there before its own. Rust's, which looks for stack
            // overflows, must not be that one.
            libc::signal(libc::SIGSEGV, libc::SIG_DFL);
            libc::signal(libc::SIGBUS, libc::SIG_DFL);
            let first = &raw const __start_wavecheck_constructors;
            let length = (&raw const __stop_wavecheck_constructors).addr() - first.addr();
            for constructor in slice::from_raw_parts(first, length / size_of::<usize>()) {
                constructor();
            }
            wavecheck_initialize();
            // The kernel sends this at the output limit. LLVM's handler would print a stack dump and carry on.
            libc::signal(libc::SIGXFSZ, libc::SIG_DFL);
            Ok(Llvm {
                started: Snapshot::take(),
                prepared: [None, None],
                ready: None,
            })
        }
    }

    /// Undoes all that earlier jobs did, and gets ready to run `tool`.
    pub(super) fn reset(&mut self, tool: EmbeddedTool) {
        if self.ready.replace(tool) == Some(tool) {
            return;
        }
        // SAFETY: LLVM runs only inside the methods of this type, and they return nothing that points into it.
        unsafe {
            match &mut self.prepared[tool as usize] {
                Some(prepared) => prepared.restore(),
                unprepared => {
                    self.started.restore();
                    wavecheck_prepare(tool == EmbeddedTool::Opt);
                    *unprepared = Some(Snapshot::take());
                }
            }
        }
    }

    /// Runs a tool, which reads one of `overlays` if it has the name of the input file. Returns the exit code, or
    /// what the job needs that is not embedded.
    pub(super) fn run(
        &mut self,
        tool: EmbeddedTool,
        args: &[&CStr],
        overlays: &[(&[u8], &[u8])],
    ) -> Result<u8, String> {
        self.reset(tool);
        self.ready = None;
        let name = CString::new(tool.name()).unwrap_or_default();
        let mut argv = vec![name.as_ptr()];
        argv.extend(args.iter().map(|arg| arg.as_ptr()));
        let overlays: Vec<_> = (overlays.iter())
            .map(|(name, content)| Overlay {
                name: Text::new(name),
                content: Text::new(content),
            })
            .collect();
        let invocation = Invocation {
            argc: argv.len() as c_int,
            argv: argv.as_ptr(),
            overlays: overlays.as_ptr(),
            overlay_count: overlays.len(),
        };
        // SAFETY: the tool is prepared, and everything that the job points to outlives the call.
        let ending = unsafe { wavecheck_run(&invocation) };
        ending.missing.copied().map_or(Ok(ending.code as u8), Err)
    }

    /// Whether a triple or an architecture is one that LLVM knows and that is not embedded.
    pub(super) fn is_foreign(&self, target: &[u8]) -> bool {
        // SAFETY: LLVM is started, and the text outlives the call.
        unsafe { wavecheck_is_foreign(Text::new(target)) }
    }

    pub(super) fn print_tables(&mut self, gpu: &[u8]) {
        self.reset(EmbeddedTool::Llc);
        self.ready = None;
        // SAFETY: LLVM is prepared, and the text outlives the call.
        unsafe { wavecheck_print_tables(Text::new(gpu)) }
    }

    pub(super) fn intrinsics(&self) -> impl Iterator<Item = String> {
        // SAFETY: the shim accepts any number.
        (1..).map_while(|id| unsafe { wavecheck_intrinsic_name(id) }.copied())
    }
}
