import { constants } from 'node:os'

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/**
 * Runs `work` with a signal that aborts when the user stops the command; its reason is the signal's name. Gives the
 * exit code: that of `work`, or 128 + n after signal n. A second signal ends the process without waiting.
 */
export async function withSignals(work: (signal: AbortSignal) => Promise<number>): Promise<number> {
  const controller = new AbortController()
  const { signal } = controller
  const exitCode = () => 128 + constants.signals[signal.reason as NodeJS.Signals]
  let firstAt = 0
  const onSignal = (name: NodeJS.Signals) => {
    // Under npm and npx one Ctrl-C arrives twice: from the terminal, and passed on by the parent.
    if (signal.aborted && performance.now() - firstAt > 1000) process.exit(exitCode())
    firstAt ||= performance.now()
    controller.abort(name)
  }
  for (const name of SIGNALS) process.on(name, onSignal)
  try {
    const code = await work(signal)
    return signal.aborted ? exitCode() : code
  } catch (error) {
    if (signal.aborted && (error === signal.reason || (error as Error | null)?.name === 'AbortError')) return exitCode()
    throw error
  } finally {
    // Once stopped, the listeners stay: the echo of that signal must not cut the report short.
    if (!signal.aborted) for (const name of SIGNALS) process.off(name, onSignal)
  }
}
