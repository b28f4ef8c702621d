//! Holds a program just before `main`, loaded and with its static constructors run, and forks it on request.
//!
//! It never allocates, so a forked process has the heap of a fresh one. Its socket is its standard output.

#![no_std]

mod libc;
#[path = "../src/resident/message.rs"]
mod message;
mod pages;

use core::ffi::{c_char, c_int, c_void};
use core::{mem, ptr};

use libc::*;
use message::*;

type Strings = *mut *mut c_char;
type Main = unsafe extern "C" fn(c_int, Strings, Strings) -> c_int;
type Start = unsafe extern "C" fn(Main, c_int, Strings, usize, usize, usize, usize) -> c_int;

const SOCKET: c_int = 1;
/// What a shell answers when it cannot start a program.
const CANNOT_START: c_int = 126;
/// A process that has waited this long for its run has time to spare, as it has in an editor.
const IDLE_MILLISECONDS: c_int = 20;

static mut MAIN: Option<Main> = None;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    _exit(CANNOT_START)
}

fn require(holds: bool) {
    if !holds {
        _exit(CANNOT_START)
    }
}

/// Takes the place of glibc's function that runs the program's constructors and then `main`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_start_main(
    main: Main,
    count: c_int,
    arguments: Strings,
    init: usize,
    fini: usize,
    loader_fini: usize,
    stack_end: usize,
) -> c_int {
    // SAFETY: nothing else runs yet, and glibc's function has this type.
    unsafe {
        // A sanitizer keeps state about its process that a fork would make wrong.
        require(dlsym(RTLD_DEFAULT, c"__sanitizer_set_report_path".as_ptr()).is_null());
        MAIN = Some(main);
        let start = dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr());
        mem::transmute::<*mut c_void, Start>(start)(
            serve,
            count,
            arguments,
            init,
            fini,
            loader_fini,
            stack_end,
        )
    }
}

/// Returns only in a process that has run the real `main`.
unsafe extern "C" fn serve(_: c_int, _: Strings, _: Strings) -> c_int {
    answer(READY);
    loop {
        let (mut request, mut control) = (Request::default(), Descriptors::default());
        let descriptors = receive(&mut request, &mut control);
        // SAFETY: the process has one thread, and owns the descriptors that it was sent.
        unsafe {
            match (request.kind, descriptors) {
                (FORK_WORKER, &[socket]) => {
                    while waitpid(-1, &mut 0, WNOHANG) > 0 {}
                    let worker = fork();
                    if worker == 0 {
                        require(dup2(socket, SOCKET) >= 0 && dup2(socket, 2) >= 0);
                        close(socket);
                        return work();
                    }
                    close(socket);
                    answer(worker);
                }
                (USE_LARGE_PAGES, []) => {
                    pages::use_large_pages();
                    answer(0);
                }
                _ => require(false),
            }
        }
    }
}

/// Forks the process for each run before that is asked for, and answers with its status.
unsafe fn work() -> c_int {
    // SAFETY: the process has one thread, and the page is shared only with a child that it waits for.
    unsafe {
        let (access, kind) = (PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS);
        let (is_asked, worker) = (mmap(0, 1, access, kind, -1, 0), getpid());
        require(is_asked != MAP_FAILED);
        loop {
            is_asked.write_volatile(0);
            let run = fork();
            if run == 0 {
                require(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == worker);
                if poll(&mut Poll::reading(SOCKET), 1, IDLE_MILLISECONDS) == 0 {
                    pages::fault_in();
                }
                let (mut request, mut control) = (Request::default(), Descriptors::default());
                let descriptors = receive(&mut request, &mut control);
                require(request.kind == RUN && setpgid(0, request.group) == 0);
                answer(getpid());
                is_asked.write_volatile(1);
                munmap(is_asked, 1);
                return enter_main(&request, descriptors);
            }
            let mut status = 0;
            // The status of a process that ended before its run would be taken for the answer to the next request.
            require(run > 0 && waitpid(run, &mut status, 0) == run);
            require(is_asked.read_volatile() == 1);
            answer(status);
        }
    }
}

fn answer(value: c_int) {
    // SAFETY: the pointer and the size describe `value`.
    require(unsafe { write(SOCKET, (&raw const value).cast(), size_of::<c_int>()) } > 0);
}

/// Ends the process when the socket closes or its time limit passes.
fn receive<'a>(request: &mut Request, control: &'a mut Descriptors) -> &'a [c_int] {
    let mut message = Message {
        name: [0; 2],
        parts: &[
            ptr::from_mut(request).expose_provenance(),
            size_of::<Request>(),
        ],
        part_count: 1,
        control,
        control_bytes: size_of::<Descriptors>(),
        flags: 0,
    };
    // SAFETY: the message describes two buffers that outlive the call.
    require(unsafe { recvmsg(SOCKET, &mut message, MSG_WAITALL) } == size_of::<Request>() as isize);
    let bytes = control
        .bytes
        .saturating_sub(mem::offset_of!(Descriptors, numbers));
    control
        .numbers
        .get(..bytes / size_of::<c_int>())
        .unwrap_or_default()
}

/// Makes this process what a fresh one would be at the start of `main`, and calls that.
unsafe fn enter_main(request: &Request, descriptors: &[c_int]) -> c_int {
    let &[stdin, stdout, stderr, strings, ref ruleset @ ..] = descriptors else {
        _exit(CANNOT_START)
    };
    // SAFETY: the file holds as many strings as the request says, and `table` has room for them and two nulls.
    unsafe {
        // These fail only when the limit is lower already.
        setrlimit(RLIMIT_CORE, &[0; 2]);
        setrlimit(RLIMIT_FSIZE, &[request.largest_file; 2]);
        for &ruleset in ruleset {
            require(prctl(PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize) == 0);
            require(syscall(SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0) == 0);
        }

        let entries = request.arguments + request.variables + 2;
        let access = PROT_READ | PROT_WRITE;
        let text = mmap(0, request.string_bytes, access, MAP_PRIVATE, strings, 0);
        let table = mmap(
            0,
            entries * size_of::<usize>(),
            access,
            MAP_PRIVATE | MAP_ANONYMOUS,
            -1,
            0,
        );
        require(text != MAP_FAILED && table != MAP_FAILED && chdir(text.cast()) == 0);
        let (mut string, arguments): (*mut c_char, Strings) = (text.cast(), table.cast());
        for index in (0..entries - 1).filter(|&index| index != request.arguments) {
            string = string.add(strlen(string) + 1);
            *arguments.add(index) = string;
        }
        environ = arguments.add(request.arguments + 1);
        (program_invocation_name, program_invocation_short_name) = (*arguments, *arguments);
        prctl(PR_SET_NAME, *arguments);

        require(dup2(stdin, 0) == 0 && dup2(stdout, 1) == 1 && dup2(stderr, 2) == 2);
        descriptors
            .iter()
            .for_each(|&descriptor| _ = close(descriptor));
        let main = MAIN;
        main.map_or(CANNOT_START, |main| {
            main(request.arguments as c_int, arguments, environ)
        })
    }
}
