// Each mode on Bun and Deno: correct code passes, and a fault that the mode is for does not.
import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { MODE_NAMES, MODES } from '../../harness/model/modes.js'
import { fixture, isomatrixJson, project } from '../support/cli.js'
import { RUNTIMES, saying } from './support.js'

const SMALL = ['--workers=2', '--iterations=2']

describe.each(RUNTIMES)('on $name', ({ flag, title, label }) => {
  const isSkipped = (mode) => MODES[mode].forks || ['stop-sweep', 'collect', 'recycle'].includes(mode)

  test('the reference matrix', async () => {
    const { result, exitCode } = await isomatrixJson(['run', '--reference', '--workload=mix', '--workers=2', flag])
    for (const { id, mode, ok, outcome, message, runtime } of result.cells) {
      const seen = { ok, runtime, skipped: outcome === 'skipped' }
      expect.soft(seen, `${id}: ${message}`).toEqual({ ok: true, runtime: label, skipped: isSkipped(mode) })
    }
    expect(result.cells.find(({ id }) => id === 'workqueue/threads/mix').signal).toBe('SIGABRT')
    expect(exitCode).toBe(0)
  })

  test('a healthy addon passes in each mode that can run, and the cell says what was not checked', async () => {
    const binary = fixture('build/data-race-fixed.node')
    const cwd = project({ 'w.cjs': `require(${JSON.stringify(binary)})\nmodule.exports = (ctx) => [ctx.iteration]` })
    const { cells } = await isomatrixJson(['run', 'w.cjs', `--mode=${MODE_NAMES}`, ...SMALL, flag], { cwd })
    const passed = {
      outcome: 'passed',
      compared: true,
      notices: expect.arrayContaining([saying(`Deadlocks are not looked for on ${title}`)]),
    }
    for (const mode of MODE_NAMES) {
      const wanted = isSkipped(mode) ? { outcome: 'skipped', message: saying(title) } : passed
      expect.soft(cells[`default/${mode}/w`], mode).toMatchObject(wanted)
    }
    expect(cells['default/handover/w'].notices.join()).toContain("Node-API's rules are not checked")
    expect(cells['default/threads/w'].workers.map(({ binaries }) => binaries)).toEqual([[binary], [binary]])
  })

  test('overlap finds not-reentrant, and clears its fixed twin', async () => {
    const source = readFileSync(fixture('causes/not-reentrant.cjs'), 'utf8')
    const calling = (binary) => source.replace(/require\([^)]*\)/, `require('${fixture(`build/${binary}.node`)}')`)
    const cwd = project({ 'faulty.cjs': calling('not-reentrant'), 'fixed.cjs': calling('not-reentrant-fixed') })
    const { cells } = await isomatrixJson(['run', '*.cjs', '--mode=overlap', '--workers=2', flag], { cwd })
    expect(cells['default/overlap/faulty'].outcome).toMatch(/^(crashed|wrong-result)$/)
    expect(cells['default/overlap/fixed'].outcome).toBe('passed')
  })

  test('values are compared within their tolerance, and a difference is named', async () => {
    const returning = (value) => `const other = !require('node:worker_threads').isMainThread
      module.exports = () => ({ big: 1n, error: Object.assign(new Error('a'), { more: {} }), bytes: Buffer.from('a'), map: new Map([['k', ${value}]]) })`
    const cwd = project({
      'close.cjs': returning('Float64Array.of(other ? 0.1 + 0.2 : 0.3)'),
      'far.cjs': returning('Float64Array.of(other ? 0.4 : 0.3)'),
      'unclonable.cjs': returning('Promise.resolve()'),
    })
    const { cells } = await isomatrixJson(['run', '*.cjs', '--mode=threads', ...SMALL, flag], { cwd })
    expect(cells['default/threads/close']).toMatchObject({ outcome: 'passed', compared: true })
    expect(cells['default/threads/far'].message).toContain("value.map.get('k')[0] is 0.4, not 0.3")
    expect(cells['default/threads/unclonable'].message).toContain('cannot be cloned')
  })
})
