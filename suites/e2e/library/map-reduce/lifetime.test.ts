import { readdirSync, readFileSync, readlinkSync } from 'node:fs'
import { execa } from 'execa'
import { expect, onTestFinished, test, vi } from 'vitest'
import { installedProject } from '../../../support/installed.js'
import { ACT, MODES, startPool } from './support.js'

const SEGMENT = '/memfd:isomatrix-map-reduce (deleted)'

/** The lines of a process's memory map. One that has ended has none, reaped or not. */
function mapsOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/maps`, 'utf8').split('\n').filter(Boolean)
  } catch {
    return []
  }
}

function runParent(mode, act) {
  const source = `import { mapReduce } from 'isomatrix'
    const shared = { data: new Float64Array(8) }
    const pool = await mapReduce(process.argv[1], { mode: '${mode}', workers: 2, shared, reduce: (a, b) => [...a, ...b] })
    console.log(JSON.stringify((await pool.round({ end: 2, args: { act: '${act}' } })).value))`
  const parent = execa(process.execPath, ['--input-type=module', '-e', source, ACT], {
    cwd: installedProject(),
    reject: false,
  })
  onTestFinished(() => void parent.kill('SIGKILL'))
  return parent
}

test('SIGKILL of the parent ends its busy workers, and with them the one nameless segment', async () => {
  const parent = runParent('processes', 'spin')
  const workers = []
  onTestFinished(() => {
    for (const pid of workers) if (mapsOf(pid).join().includes(SEGMENT)) process.kill(pid, 'SIGKILL')
  })
  for await (const line of parent.iterable()) {
    if (workers.push(Number(line)) < 2) continue
    const mappings = [parent.pid, ...workers].map((pid) => mapsOf(pid).find((entry) => entry.endsWith(SEGMENT)))
    const [access, , , inode] = mappings[0].split(/ +/).slice(1)
    expect(access).toBe('rw-s')
    expect(mappings.map((entry) => entry.split(/ +/)[4])).toEqual([inode, inode, inode])
    parent.kill('SIGKILL')
    await vi.waitFor(() => expect(workers.flatMap(mapsOf)).toEqual([]), { timeout: 60_000 })
  }
  expect(workers).toHaveLength(2)
  expect((await parent).signal).toBe('SIGKILL')
})

test.each(MODES)('a program that forgets to close its %s still ends, and they with it', async (mode) => {
  const { exitCode, stdout } = await runParent(mode, 'identify')
  expect(exitCode).toBe(0)
  const pids = JSON.parse(stdout).map(({ pid }) => pid)
  expect(pids).toHaveLength(2)
  await vi.waitFor(() => expect(pids.flatMap(mapsOf)).toEqual([]), { timeout: 60_000 })
})

test('workers keep no descriptor of the segment for their children to inherit, and are gone after close', async () => {
  const pool = await startPool({ mode: 'processes' })
  const pids = (await pool.act('identify')).value.map(({ pid }) => pid)
  const open = pids.flatMap((pid) => readdirSync(`/proc/${pid}/fd`).map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`)))
  expect(open).not.toContain(SEGMENT)
  expect(pids.flatMap(mapsOf).join('\n')).toContain(SEGMENT)
  await pool.close()
  expect(pids.flatMap(mapsOf)).toEqual([])
})

test('a worker killed between rounds fails the next one', async () => {
  const pool = await startPool({ mode: 'processes' })
  const [, { pid }] = (await pool.act('identify')).value
  process.kill(pid, 'SIGKILL')
  await expect(pool.act('identify')).rejects.toThrow('worker 1 died of SIGKILL.')
})
