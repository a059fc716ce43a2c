// Runs isomatrix, with the release's binaries, on another Linux system.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { buildBinaries } from '../release/binaries.mjs'
import { GUESTS, rootOf } from './roots.mjs'
import { boot, enter } from './start.mjs'
import { fetchPackage, fillWork } from './work.mjs'

const PRELUDE = `/bin/busybox --install -s /bin 2>/dev/null
export PATH=/bin HOME=/tmp
isomatrix() { node /work/node_modules/isomatrix/dist/cli.js "$@"; }
cd /work
`

/**
 * Runs all the commands in one start of the guest, and gives each one's output by its name.
 * @param {string} name
 * @param {object} job
 * @param {string[]} job.crates Only these are built.
 * @param {string[]} job.addons
 * @param {Record<string, string | Buffer>} job.files More files for /work.
 * @param {Record<string, string>} [job.packages] Folders of /work, each with the `name@version` to unpack there.
 * @param {Record<string, string>} job.commands Lines for the shell, in which `isomatrix` is a command.
 * @returns {Promise<Record<string, { stdout: string, stderr: string }>>}
 */
export async function runInGuest(name, { crates, addons, files, packages = {}, commands }) {
  const guest = GUESTS[name]
  if (guest === undefined) throw new Error(`Unknown guest "${name}". Guests: ${Object.keys(GUESTS).join(', ')}.`)
  const root = rootOf(name)
  buildBinaries(guest.platform, crates)
  const scratch = mkdtempSync(join(tmpdir(), `isomatrix-${name}-`))
  try {
    const work = join(scratch, 'work')
    mkdirSync(join(work, 'out'), { recursive: true })
    fillWork(work, guest, addons)
    for (const [folder, spec] of Object.entries(packages))
      cpSync(fetchPackage(spec), join(work, folder), { recursive: true })
    const lines = Object.entries(commands).map(
      ([id, line]) => `echo ${id}; (${line}) >out/${id}.stdout 2>out/${id}.stderr </dev/null`,
    )
    for (const [file, content] of Object.entries({ ...files, 'run.sh': `${PRELUDE}${lines.join('\n')}\ntrue\n` })) {
      mkdirSync(dirname(join(work, file)), { recursive: true })
      writeFileSync(join(work, file), content)
    }
    await (guest.emulated ? boot : enter)(root, work)
    const read = (/** @type {string} */ file) => readFileSync(join(work, 'out', file), 'utf8')
    return Object.fromEntries(
      Object.keys(commands).map((id) => [id, { stdout: read(`${id}.stdout`), stderr: read(`${id}.stderr`) }]),
    )
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}
