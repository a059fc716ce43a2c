// Zig links for any Linux processor and C library, and for a chosen version of glibc. @napi-rs/cli uses it through
// cargo-zigbuild. The makers of both publish them on PyPI.
import { delimiter, join } from 'node:path'
import { cached } from '../lib/cache.mjs'
import { run } from '../setup/commands.mjs'

const PACKAGES = ['ziglang==0.15.2', 'cargo-zigbuild==0.23.4']

/** The environment in which `zig` and `cargo zigbuild` can be run. They are installed if need be. */
export function zigEnvironment() {
  const folder = cached(PACKAGES.join('+').replaceAll('==', '-'), (into) => {
    run(['python3', '-m', 'pip', 'install', '--quiet', '--no-deps', '--no-compile', '--target', into, ...PACKAGES])
  })
  return {
    ...process.env,
    PATH: [join(folder, 'bin'), join(folder, 'ziglang'), process.env.PATH].join(delimiter),
    ZIG_GLOBAL_CACHE_DIR: join(folder, 'cache'),
  }
}
