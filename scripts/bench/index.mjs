// `npm run bench -- [sections] [--against FOLDER|REVISION] [--smoke]`: measures isomatrix beside its peers.
import { readFileSync } from 'node:fs'
import { availableParallelism, constants, cpus, loadavg } from 'node:os'
import { parseArgs } from 'node:util'
import { levelEnvironment } from './support/environment.mjs'
import { table } from './support/table.mjs'

/** @type {Record<string, () => Promise<{ default: import('./support/figures.mjs').Section }>>} */
const SECTIONS = {
  overhead: () => import('./overhead.mjs'),
  threads: () => import('./threads.mjs'),
  exec: () => import('./exec.mjs'),
  deadlock: () => import('./deadlock.mjs'),
  help: () => import('./help.mjs'),
  cells: () => import('./cells.mjs'),
  check: () => import('./check.mjs'),
  scan: () => import('./scan.mjs'),
  'scan-list': () => import('./scan-list.mjs'),
  watcher: () => import('./watcher.mjs'),
  heap: () => import('./heap.mjs'),
  suites: () => import('./suites.mjs'),
  sweep: () => import('./sweep.mjs'),
  layers: () => import('./layer-speedups.mjs'),
  scheduler: () => import('./scheduler.mjs'),
  'map-reduce': () => import('./map-reduce.mjs'),
  faults: () => import('./faults.mjs'),
  trials: () => import('./trials.mjs'),
}
/** Takes as long as all the others, so it runs only when named, or with `all`. */
const LONG = 'trials'

const OPTIONS = 'Options: --against FOLDER|REVISION, --smoke.'

const { values, positionals } = readArguments()
const { smoke = false, against } = values
const names = chooseSections(positionals)
levelEnvironment()
exitOnSignals()
console.log(describeMachine())

/** @type {import('./support/figures.mjs').Row[]} */
const rows = []
for (const name of names) {
  console.error(`Measuring ${name}…`)
  try {
    const section = await /** @type {(typeof SECTIONS)[string]} */ (SECTIONS[name])()
    rows.push(...(await section.default({ smoke, against })))
  } catch (error) {
    console.error(/** @type {Error} */ (error).message)
    rows.push({ measure: name, figure: 'could not be measured' })
    process.exitCode = 1
  }
}
printTables()

function readArguments() {
  try {
    return parseArgs({ allowPositionals: true, options: { smoke: { type: 'boolean' }, against: { type: 'string' } } })
  } catch (error) {
    return refuse(`${/** @type {Error} */ (error).message.split('. ')[0]}. ${OPTIONS}`)
  }
}

/** @param {string[]} words */
function chooseSections(words) {
  const known = Object.keys(SECTIONS)
  const unknown = words.find((word) => word !== 'all' && !known.includes(word))
  if (unknown !== undefined) refuse(`Unknown section "${unknown}". Sections: ${known.join(', ')}, all. ${OPTIONS}`)
  if (process.platform !== 'linux') refuse('The benchmark needs Linux, to account for every process.')
  return known.filter((name) => (words.length === 0 ? name !== LONG : words.includes(name) || words.includes('all')))
}

/**
 * @param {string} message
 * @returns {never}
 */
function refuse(message) {
  console.error(message)
  process.exit(2)
}

/** Exiting, unlike dying of the signal, runs the handlers that end what was started. */
function exitOnSignals() {
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]))
  }
}

function describeMachine() {
  const vitest = JSON.parse(readFileSync(new URL('../../node_modules/vitest/package.json', import.meta.url), 'utf8'))
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}`
  return `${hardware}; Node ${process.versions.node}, Vitest ${vitest.version}`
}

function printTables() {
  /** @param {boolean | undefined} met */
  const verdict = (met) => (met === undefined ? '' : smoke ? 'not judged' : met ? 'met' : 'MISSED')
  const figures = rows
    .filter((row) => !row.peers)
    .map((row) => [row.measure, row.figure, row.target ?? '', verdict(row.met)])
  if (figures.length > 0) console.log(`\n${table(['measure', 'figure', 'target', 'result'], figures)}`)

  const faults = rows.filter((row) => row.peers)
  const titles = ['fault in one file', 'isomatrix', ...Object.keys(faults[0]?.peers ?? {}), 'target', 'result']
  const lines = faults.map((row) => [
    row.measure,
    row.figure,
    ...Object.values(row.peers ?? {}),
    row.target ?? '',
    verdict(row.met),
  ])
  if (lines.length > 0) console.log(`\n${table(titles, lines)}`)
}
