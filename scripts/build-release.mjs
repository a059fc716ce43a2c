// Builds one platform's binaries for the package into .cache/binaries/<platform>. Give crate names to build only those.
// node scripts/build-release.mjs linux-arm64 [warden ...]
import { buildBinaries, packedCrates } from './release/binaries.mjs'
import { PLATFORMS } from './setup/platforms.mjs'

const [platform = '', ...names] = process.argv.slice(2)
try {
  if (!Object.hasOwn(PLATFORMS, platform)) {
    throw new Error(`Unknown platform "${platform}". Platforms: ${Object.keys(PLATFORMS).join(', ')}.`)
  }
  const crates = packedCrates(platform)
  const unknown = names.find((name) => !crates.includes(name))
  if (unknown !== undefined)
    throw new Error(`Unknown crate "${unknown}". Crates for ${platform}: ${crates.join(', ')}.`)
  console.log(buildBinaries(platform, names.length > 0 ? names : crates))
} catch (error) {
  console.error(/** @type {Error} */ (error).message)
  process.exitCode = 1
}
