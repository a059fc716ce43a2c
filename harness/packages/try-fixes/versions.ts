// Tries other copies of the culprit: a fresh install, and the nearest version without the fault.
import { gt, lt, prerelease, sort, valid } from 'semver'
import type { Fix } from '../../model/finding.js'
import type { Judgement } from '../../model/versions.js'
import { versionsOfOwnCopy } from '../registry/installed-copy.js'
import { nextVersion } from '../versions/search.js'
import type { Bench, Candidate } from './bench.js'
import { orSkipped } from './bench.js'
import { allows, needsOverride, pinFor } from './pin.js'
import { type Dependency, swapFor } from './swap.js'

/** The versions that may be offered. Null, with the reason noted, if the registry's package may not be the project's. */
export function publishedFor(bench: Bench, { name }: Dependency): Promise<string[] | null> {
  return orSkipped(bench, 'upgrade', `another copy of ${name}`, async () => {
    const published = await versionsOfOwnCopy(name, bench.folder, bench.session.signal)
    return sort(published.flatMap(({ version, isDeprecated }) => (isDeprecated || prerelease(version) ? [] : version)))
  })
}

/** `fix` has the command that installs it anew in the project. */
export async function tryFreshInstall(bench: Bench, dependency: Dependency, fix: Fix): Promise<void> {
  const title = `a fresh install of ${dependency.name} ${dependency.version}`
  const swap = await orSkipped(bench, 'install', title, () => swapFor(bench, dependency, dependency.version, false))
  if (swap) await bench.attempt({ title, fix, ...swap })
}

/** Within the declared range first, then newer ones. Older ones beyond it are tried only if nothing else has helped. */
export async function tryVersions(bench: Bench, dependency: Dependency, published: string[]): Promise<void> {
  const { version: installed, askers } = dependency
  if (valid(installed) === null) return
  const fits = (version: string): boolean => askers.every(({ range }) => allows(range, version))
  const newer = published.filter((version) => gt(version, installed))
  // Among many old versions, one is bound to lay out memory so that such a fault misses.
  const older = bench.mayMove ? [] : published.filter((version) => lt(version, installed)).reverse()
  if (newer.length === 0) bench.skip('upgrade', `a newer ${dependency.name}`, `${installed} is its newest release`)
  const search = new NearestVersions(bench, dependency)
  for (const versions of [newer.filter(fits), older.filter(fits), newer]) if (await search.nearest(versions)) return
  if (bench.cures.length === 0) await search.nearest(older)
}

class NearestVersions {
  readonly #bench: Bench
  readonly #dependency: Dependency
  readonly #verdicts = new Map<string, Pick<Judgement, 'verdict'>>()

  constructor(bench: Bench, dependency: Dependency) {
    this.#bench = bench
    this.#dependency = dependency
    this.#verdicts.set(dependency.version, { verdict: 'faults' })
  }

  /** Bisects with a glance at each version, and spends many runs only on the answer. The nearest are listed first. */
  async nearest(versions: string[]): Promise<boolean> {
    const all = [this.#dependency.version, ...versions]
    for (;;) {
      const clean = all.find((version) => this.#verdicts.get(version)?.verdict === 'no-faults-seen')
      const next = nextVersion(clean ? all.slice(0, all.indexOf(clean) + 1) : all, this.#verdicts)
      if (next !== null) await this.#test(next, this.#bench.glance)
      else if (clean === undefined) return false
      else if (await this.#test(clean, this.#bench.needed)) return true
    }
  }

  async #test(version: string, runs: number): Promise<boolean> {
    const bench = this.#bench
    const title = `${this.#dependency.name} ${version}`
    const known = () => bench.attempts.find((attempt) => attempt.title === title)
    const candidate = known() ?? (await orSkipped(bench, 'upgrade', title, () => this.#candidate(title, version)))
    const isClean = candidate !== null && (await bench.attempt(candidate, runs))
    const faults = known()?.objection?.verdict === 'same-fault'
    this.#verdicts.set(version, { verdict: isClean ? 'no-faults-seen' : faults ? 'faults' : 'not-tested' })
    return isClean
  }

  async #candidate(title: string, version: string): Promise<Candidate> {
    const [bench, dependency] = [this.#bench, this.#dependency]
    const swap = await swapFor(bench, dependency, version, needsOverride(dependency, version))
    const fix = { kind: 'upgrade' as const, ...pinFor(dependency, version, bench.folder) }
    return { title, fix, goesBack: lt(version, dependency.version), ...swap }
  }
}
