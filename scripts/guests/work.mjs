// The folder that a guest sees as /work: a project with isomatrix installed, and the fixtures built for that guest.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { cached } from '../lib/cache.mjs'
import { stagePackage } from '../release/stage.mjs'
import { zigEnvironment } from '../release/zig.mjs'
import { run } from '../setup/commands.mjs'
import { hashOf, ROOT } from '../setup/stamps.mjs'

const C_FLAGS = ['-shared', '-fPIC', '-g', '-O1', '-fno-omit-frame-pointer', '-fno-sanitize=undefined', '-w']

/**
 * @param {string} work
 * @param {import('./roots.mjs').Guest} guest
 * @param {string[]} addons C sources in fixtures/addons, by name. One that ends in `-fixed` is the fixed twin.
 */
export function fillWork(work, guest, addons) {
  stagePackage(join(work, 'node_modules/isomatrix'), [guest.platform])
  /** @type {Record<string, { version: string, dev?: boolean, peer?: boolean, optional?: boolean, devOptional?: boolean }>} */
  const locked = JSON.parse(readFileSync(join(ROOT, 'package-lock.json'), 'utf8')).packages
  for (const [path, { dev, peer, optional, devOptional }] of Object.entries(locked)) {
    const isNeeded = path !== '' && !(dev || peer || optional || devOptional) && existsSync(join(ROOT, path))
    if (isNeeded) cpSync(join(ROOT, path), join(work, path), { recursive: true })
  }
  const esbuild = `@esbuild/${guest.platform.replace('-musl', '')}`
  const fetched = fetchPackage(`${esbuild}@${locked['node_modules/esbuild']?.version}`)
  cpSync(fetched, join(work, 'node_modules', esbuild), { recursive: true })
  for (const name of ['faults', 'healthy']) cpSync(join(ROOT, 'fixtures', name), join(work, name), { recursive: true })
  mkdirSync(join(work, 'build'))
  for (const name of addons) cpSync(buildAddon(name, guest.zigTarget), join(work, `build/${name}.node`))
}

/** @param {string} spec */
export function fetchPackage(spec) {
  const folder = cached(`guest-packages/${spec}`, (into) => {
    run(['npm', 'pack', '--silent', spec, '--pack-destination', into])
    run(['tar', '--extract', '--file', join(into, readdirSync(into)[0] ?? ''), '--directory', into])
  })
  return join(folder, 'package')
}

/**
 * @param {string} name
 * @param {string} target
 */
function buildAddon(name, target) {
  const source = `fixtures/addons/${name.replace(/-fixed$/, '')}.c`
  const hash = hashOf([source, 'fixtures/addons/export.h']).slice(0, 8)
  const folder = cached(`guest-addons/${target}-${name}-${hash}`, (into) => {
    const flags = [
      ...C_FLAGS,
      '-Inode_modules/node-api-headers/include',
      ...(name.endsWith('-fixed') ? ['-DFIXED'] : []),
    ]
    run(['zig', 'cc', '-target', target, ...flags, source, '-o', join(into, 'addon.node')], zigEnvironment())
  })
  return join(folder, 'addon.node')
}
