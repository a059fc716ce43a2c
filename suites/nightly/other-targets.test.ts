// The crates that macOS and Windows get must compile for them. Nothing is linked or run.
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { CRATES, cratesFor } from '../../scripts/setup/crates.mjs'
import { PLATFORMS } from '../../scripts/setup/platforms.mjs'
import { ROOT } from '../support/cli.js'

test.for(['darwin-arm64', 'win32-x64'])('the crates compile for %s', async (platform) => {
  const options = { cwd: join(ROOT, 'native') }
  await execa('rustup', ['target', 'add', PLATFORMS[platform]], options)
  // The optional layers need that system's own C++ compiler.
  const crates = cratesFor(platform).filter((name) => CRATES[name].hasTools === undefined)
  const packages = crates.flatMap((name) => ['-p', `isomatrix-${name}`])
  const words = ['check', '--locked', '--release', '--target', PLATFORMS[platform], ...packages]
  const { exitCode, stderr } = await execa('cargo', words, { ...options, reject: false })
  expect(exitCode, stderr).toBe(0)
  expect(stderr).not.toMatch(/^warning/m)
})
