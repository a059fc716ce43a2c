// Starts the watcher's recorder, which notes who made each async call and what native code printed last. A thread
// loads it just before its first addon, so a program that has none is left as it is.
import { RECORDER_VARIABLE } from './watcher.js'

export interface Recorder {
  recordIn: string
  watchBinary?(file: string): void
  // These are there under `--stress`. `recorder/unawaited.rs` in the watcher describes them.
  takeRunningCalls?(heldFor: number): number[]
  releaseCalls?(worker: number): void
  causeHere?(): number | undefined
  resumeCause?(caller: number | undefined): void
}

// Taken now, before `process.dlopen` is watched and before a test can change the environment.
const { dlopen, versions } = process
const setting = versions.deno || versions.bun || versions.electron ? undefined : process.env[RECORDER_VARIABLE]
let recorder: Recorder | undefined

export function recordBefore(file: string): void {
  if (recorder !== undefined || !setting) return
  try {
    const [watcher, recordIn] = JSON.parse(setting) as [string, string]
    if (file === watcher) return
    recorder = { recordIn }
    dlopen.call(process, { exports: recorder }, watcher)
  } catch {
    // This Node cannot take it. A report will only say less.
  }
}

export function loadRecorder(): Recorder | undefined {
  recordBefore('')
  return recorder
}

export const recordAfter = (file: string): void => recorder?.watchBinary?.(file)
