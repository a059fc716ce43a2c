import { expect, test } from 'vitest'
import { endingFaults, errorFaults } from '../../../harness/verdict/endings.js'
import {
  brief,
  CHILD,
  called,
  childLoading,
  cleanEnd,
  crash,
  ended,
  exit,
  finished,
  inChildCall,
  inThreadCall,
  MAIN,
  MiB,
  matching,
  observe,
  say,
  set,
  shape,
  started,
  THREAD,
  threadLoading,
  thrown,
} from './observed.js'

test.for([
  [
    'a call throws',
    [inThreadCall, thrown('call', 'Error: no\nmore')],
    [/^failed call 0: Error: no \(in a call by worker 0\)$/],
  ],
  ['loading throws', [threadLoading, thrown('load', 'Error: no')], [/^failed load 0/]],
  [
    'an error after the calls',
    [inThreadCall, called, thrown('uncaught', 'Error: late')],
    [/^failed teardown 0: Uncaught/],
  ],
  [
    'no descriptor to load with',
    [threadLoading, thrown('load', 'Error: EMFILE', 'EMFILE')],
    [/^harness-error.*ulimit -n/],
  ],
  ['no descriptor in a call', [inThreadCall, thrown('call', 'Error: EMFILE', 'EMFILE')], [/^failed call 0/]],
  [
    'the harness is refused',
    [started, thrown('uncaught', 'Error: x', 'ENOMEM', null)],
    [/^harness-error.*could not start/],
  ],
  [
    'a spawn is refused',
    [inThreadCall, thrown('call', 'Error: spawnSync ls EAGAIN', 'EAGAIN')],
    [/^harness-error.*ulimit -u/],
  ],
  [
    'a thread is refused',
    [inThreadCall, thrown('call', 'Error: EAGAIN', 'ERR_WORKER_INIT_FAILED')],
    [/^harness-error/],
  ],
  ['a read would block', [inThreadCall, thrown('call', 'Error: EAGAIN: read', 'EAGAIN')], [/^failed call 0/]],
  ['an orphan loses its channel', [inChildCall, exit(MAIN, 'SIGSEGV'), thrown('uncaught', 'Error: x', 'EPIPE')], []],
  ['a pipe breaks while the parent lives', [inChildCall, thrown('uncaught', 'Error: x', 'EPIPE')], [/^failed call 0/]],
])('errors: %s', ([, steps, faults]) => {
  expect(brief(errorFaults(shape('threads'), observe(steps)))).toEqual(matching(faults))
})

const heapError = { message: 'out of memory', code: 'ERR_WORKER_OUT_OF_MEMORY', stack: null }
const heapWords = 'FATAL ERROR: Allocation failed - JavaScript heap out of memory'

test.for([
  ['a clean run', 'threads', [inThreadCall, called, ended(0), cleanEnd], []],
  [
    'a thread exits in a call',
    'threads',
    [inThreadCall, ended(0), cleanEnd],
    [/^exited call 0: .*code 0 after 0 of 1/],
  ],
  [
    'a thread exits badly at the end',
    'threads',
    [inThreadCall, called, ended(3), cleanEnd],
    [/^exited teardown 0: .*code 3/],
  ],
  ['a terminated thread', 'terminate', [inThreadCall, say('interrupted'), ended(1), cleanEnd], []],
  [
    'a thread quits unheard',
    'exit-busy',
    [inThreadCall, say('exiting', { exitCode: 2 }), cleanEnd],
    [/^exited call 0: .*code 2/],
  ],
  ['an uncaught error explains the exit', 'threads', [inThreadCall, thrown('uncaught', 'x'), ended(1), cleanEnd], []],
  ["a thread's heap is full", 'threads', [inThreadCall, ended(1, heapError)], [/^out-of-memory call 0/]],
  ['a thread never starts', 'threads', [started, ended(1)], [/^harness-error.*Worker 0 could not start/]],
  ['Node never starts', 'threads', [exit(MAIN, 'SIGABRT')], [/^harness-error.*Node could not start/]],
  [
    'a segfault in a call',
    'threads',
    [inThreadCall, crash(MAIN, THREAD), exit(MAIN, 'SIGSEGV')],
    [/^crashed call 0: SIGSEGV in a call by worker 0$/],
  ],
  [
    'a segfault in a destructor',
    'threads',
    [inThreadCall, called, ended(0), crash(MAIN, THREAD), exit(MAIN, 'SIGSEGV')],
    [/^crashed teardown 0/],
  ],
  [
    'a segfault on a native thread',
    'threads',
    [inThreadCall, crash(MAIN, 999), exit(MAIN, 'SIGSEGV')],
    [/^crashed call 0: .*native thread/],
  ],
  [
    'an abort at exit',
    'threads',
    [inThreadCall, called, ended(0), finished, exit(MAIN, 'SIGABRT')],
    [/^crashed exit null/],
  ],
  [
    'a bad exit code at the end',
    'threads',
    [inThreadCall, called, ended(0), finished, exit(MAIN, 2)],
    [/^exited exit null/],
  ],
  ['a kill from outside', 'fork', [inChildCall, exit(CHILD, 'SIGKILL')], [/^crashed call 0: .*did not send it/]],
  ['a child crashes while loading', 'fork', [childLoading, exit(CHILD, 'SIGBUS')], [/^crashed load 0/]],
  ['an orphan exits', 'fork', [inChildCall, exit(MAIN, 'SIGSEGV'), exit(CHILD, 0)], [/^crashed/]],
  ["the workload's child is killed", 'threads', [inThreadCall, exit(300, 'SIGKILL')], []],
  [
    "the workload's child crashes",
    'threads',
    [inThreadCall, exit(300, 'SIGSEGV')],
    [/^crashed.*that the workload started/],
  ],
  [
    "only Node's words, untraced",
    'fork',
    [inChildCall, set({ traced: false, stderr: heapWords }), exit(CHILD, 'SIGABRT')],
    [/^out-of-memory/],
  ],
  [
    'the same words, printed by a traced workload',
    'fork',
    [inChildCall, set({ stderr: heapWords }), exit(CHILD, 'SIGABRT')],
    [/^crashed/],
  ],
])('endings: %s', ([, mode, steps, faults]) => {
  expect(brief(endingFaults(shape(mode), observe(steps)))).toEqual(matching(faults))
})

const ABORT = ['libc.so.6', 'libc.so.6!raise', 'libc.so.6!abort']
const POOL = [...ABORT, 'node!init_once.cold', 'libc.so.6', 'node!uv_once', 'node!uv__work_submit']
const SHARED_POOL = [...ABORT, 'libuv.so.1', 'libc.so.6', 'libuv.so.1!uv_once', 'libuv.so.1']
const OWN_ONCE = [...ABORT, 'a.node!init_once', 'libc.so.6', 'node!uv_once', 'a.node!run']
const CPP_THREAD = [...ABORT, 'libstdc++.so.6!std::thread::_M_start_thread', 'a.node!run']
const BAD_ALLOC = [...ABORT, 'libstdc++.so.6!__cxa_throw', 'libstdc++.so.6']
const HEAP = [...ABORT, 'node!node::OOMErrorHandler']
const ISOLATE = ['node!v8::internal::V8::FatalProcessOutOfMemory', 'node!v8::internal::Isolate::Init']
const free = { used: 100 * MiB, limit: null }
const near = { used: 990 * MiB, limit: 1000 * MiB }
const far = { used: 100 * MiB, limit: 1000 * MiB }

test.for([
  ['the thread pool is refused', 'SIGABRT', POOL, { threadsRefused: true }, /^harness-error.*ulimit -u/],
  ['the same, with room made since', 'SIGABRT', SHARED_POOL, {}, /^harness-error.*thread pool/],
  ['the thread pool has no room for stacks', 'SIGABRT', POOL, { data: near }, /^harness-error.*ulimit -d/],
  ["an addon's own uv_once aborts", 'SIGABRT', OWN_ONCE, { threadsRefused: true }, /^crashed/],
  ['std::thread is refused', 'SIGABRT', CPP_THREAD, { threadsRefused: true }, /^harness-error/],
  ['std::thread fails for another reason', 'SIGABRT', CPP_THREAD, {}, /^crashed/],
  ['the heap meets the data limit', 'SIGABRT', HEAP, { data: near }, /^harness-error.*990 MiB of its 1000 MiB of data/],
  ["the heap meets V8's limit", 'SIGABRT', HEAP, { data: far }, /^out-of-memory/],
  ['an isolate cannot be reserved', 'SIGTRAP', ISOLATE, { addressSpace: far }, /^harness-error.*ulimit -v/],
  ['`new` fails in Node', 'SIGABRT', [...BAD_ALLOC, 'node'], { data: near }, /^harness-error/],
  ['libstdc++ throws at an addon', 'SIGABRT', [...BAD_ALLOC, 'a.node'], { data: near }, /^crashed/],
  ['an isolate fails with no limit set', 'SIGTRAP', ISOLATE, {}, /^crashed/],
  [
    'an addon aborts at every limit',
    'SIGABRT',
    [...ABORT, 'a.node!run'],
    { data: near, threadsRefused: true },
    /^crashed.*may have failed/,
  ],
  ['a segfault in an allocation', 'SIGSEGV', ['libstdc++.so.6!operator new'], { data: near }, /^crashed/],
])('limits: %s', ([, signal, frames, facts, fault]) => {
  const resources = { data: free, addressSpace: free, threadsRefused: false, ...facts }
  const seen = observe(inThreadCall, crash(MAIN, THREAD, frames, { resources }), exit(MAIN, signal))
  expect(brief(endingFaults(shape('threads'), seen))).toEqual(matching([fault]))
})
