/** A look that comes this much later than planned means that the runner was not running in between. */
const MAX_DELAY_MS = 400

/**
 * Measures time on the monotonic clock, less the time for which the run was suspended. No signal tells of SIGSTOP, a
 * frozen cgroup or a paused virtual machine, but each leaves a gap between two of the supervisor's regular looks.
 */
export class RunningClock {
  readonly #gaps: { from: number; to: number }[] = []
  #now: number

  constructor(now: number) {
    this.#now = now
  }

  tick(now: number, plannedMs: number): void {
    // Every tick counts for its planned length, so a timeout comes even if the runner is always late.
    const planned = this.#now + plannedMs
    if (now - planned > MAX_DELAY_MS) this.#gaps.push({ from: planned, to: now })
    this.#now = now
  }

  /** The running time from `moment` to the latest tick. */
  since(moment: number): number {
    const suspended = this.#gaps.reduce((sum, { from, to }) => sum + Math.max(0, to - Math.max(from, moment)), 0)
    return this.#now - moment - suspended
  }
}
