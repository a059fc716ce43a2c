// Packs the package with the binaries of several platforms, and prints the tarball's path.
//   node scripts/release.mjs [platform ...]   builds their binaries first; by default, those of every Linux
//   node scripts/release.mjs --built          takes every platform's from .cache/binaries, as the release workflow does
import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { BINARIES, buildBinaries, packedCrates } from './release/binaries.mjs'
import { portabilityProblems } from './release/portability.mjs'
import { stagePackage } from './release/stage.mjs'
import { ask, run } from './setup/commands.mjs'
import { CRATES } from './setup/crates.mjs'
import { PLATFORMS } from './setup/platforms.mjs'
import { ROOT } from './setup/stamps.mjs'

const ALL = Object.keys(PLATFORMS)
const isLinux = (/** @type {string} */ platform) => platform.startsWith('linux-')

const folder = mkdtempSync(join(tmpdir(), 'isomatrix-release-'))
try {
  const { values, positionals } = parseArgs({ options: { built: { type: 'boolean' } }, allowPositionals: true })
  const unknown = positionals.find((platform) => !ALL.includes(platform))
  if (unknown !== undefined) throw new Error(`Unknown platform "${unknown}". Platforms: ${ALL.join(', ')}.`)
  const platforms = positionals.length > 0 ? positionals : values.built ? ALL : ALL.filter(isLinux)

  if (!values.built) for (const platform of platforms) buildBinaries(platform)
  const problems = platforms.flatMap(problemsOf)
  if (problems.length > 0) throw new Error(['Nothing was packed:', ...problems].join('\n  '))

  for (const script of ['build', 'build-package']) run([process.execPath, `scripts/${script}.mjs`])
  stagePackage(folder, platforms)
  const tarball = ask(['npm', 'pack', '--silent', folder])
  if (tarball === null) throw new Error('npm pack failed.')
  console.log(join(ROOT, tarball))
} catch (error) {
  console.error(/** @type {Error} */ (error).message)
  process.exitCode = 1
} finally {
  rmSync(folder, { recursive: true, force: true })
}

/** @param {string} platform */
function problemsOf(platform) {
  return packedCrates(platform).flatMap((crate) => {
    const name = `${platform}/${CRATES[crate]?.file}`
    if (!existsSync(join(BINARIES, name))) return [`${name} is missing`]
    const problems = isLinux(platform) ? portabilityProblems(join(BINARIES, name), platform) : []
    return problems.map((problem) => `${name} ${problem}`)
  })
}
