// The lines that led to the present call. They are read from V8's frames, which is far cheaper than a stack's text.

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
    const frames = (trace.stack ?? [])
      .filter((frame) => IN_A_FILE.test(frame.getFileName() ?? ''))
      .slice(0, MAX_CALLERS)
    const own = frames.find((frame) => !frame.getFileName()?.includes('node_modules'))
    return frames.map((frame) => {
      const file = pathOf(frame.getFileName() as string)
      const written = frame === own ? positionInSource(frame, prepareStackTrace) : undefined
      return `${file}:${written ?? `${frame.getLineNumber()}:${frame.getColumnNumber()}`}`
    })
  } catch {
    return [] // The program has frozen `Error`.
  } finally {
    Reflect.set(Error, 'stackTraceLimit', stackTraceLimit)
    if (hadFormatter) Reflect.set(Error, 'prepareStackTrace', prepareStackTrace)
    else Reflect.deleteProperty(Error, 'prepareStackTrace')
  }
}

/** V8 knows only the code that a runner or a loader made of the user's file. Their formatter, or Node, has its map. */
function positionInSource(
  frame: NodeJS.CallSite,
  format: ErrorConstructor['prepareStackTrace'] | undefined,
): string | undefined {
  const file = frame.getFileName() as string
  if (!(process.env.VITEST || process.env.JEST_WORKER_ID || /\.([cm]?ts|[jt]sx)$/.test(file))) return undefined
  try {
    const map = process.getBuiltinModule('node:module').findSourceMap(file)
    const origin = map?.findOrigin(frame.getLineNumber() ?? 0, frame.getColumnNumber() ?? 0)
    if (origin && 'lineNumber' in origin) return `${origin.lineNumber}:${origin.columnNumber}`
    return /:(\d+:\d+)\)?$/.exec(String(format?.({ name: 'Error', message: '' }, [frame])))?.[1]
  } catch {
    return undefined
  }
}

const pathOf = (file: string): string =>
  file.startsWith('file:') ? process.getBuiltinModule('node:url').fileURLToPath(file) : file
