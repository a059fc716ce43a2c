// The lines that led to the present call. They are read from V8's frames, so that no formatter of the program's runs.

const MAX_FRAMES = 40
const MAX_CALLERS = 20
const IN_A_FILE = /^(file:|\/|\w:\\)/

/** Each `file:line:column` on the stack outside Node, innermost first, from the caller of `inner` on. */
export function callersOf(inner: (...parameters: never[]) => unknown): string[] {
  const { prepareStackTrace, stackTraceLimit } = Error
  const hadFormatter = Object.hasOwn(Error, 'prepareStackTrace')
  const trace: { stack?: NodeJS.CallSite[] } = {}
  try {
    Object.assign(Error, { stackTraceLimit: MAX_FRAMES, prepareStackTrace: (_: unknown, frames: unknown) => frames })
    Error.captureStackTrace(trace, inner)
    return (trace.stack ?? [])
      .filter((frame) => IN_A_FILE.test(frame.getFileName() ?? ''))
      .slice(0, MAX_CALLERS)
      .map((frame) => `${pathOf(frame.getFileName() as string)}:${frame.getLineNumber()}:${frame.getColumnNumber()}`)
  } catch {
    return [] // The program has frozen `Error`.
  } finally {
    Reflect.set(Error, 'stackTraceLimit', stackTraceLimit)
    if (hadFormatter) Reflect.set(Error, 'prepareStackTrace', prepareStackTrace)
    else Reflect.deleteProperty(Error, 'prepareStackTrace')
  }
}

const pathOf = (file: string): string =>
  file.startsWith('file:') ? process.getBuiltinModule('node:url').fileURLToPath(file) : file
