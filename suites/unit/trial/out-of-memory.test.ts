// The kernel's out-of-memory killer, from its counters. To make it strike, a test would need a cgroup of its own.
import { expect, test } from 'vitest'
import { outOfMemoryKills } from '../../../harness/host/linux/cgroups.js'
import { CommandWatch } from '../../../harness/trial/command/watch.js'
import { commandFaults } from '../../../harness/verdict/command.js'
import { ProcessFacts } from '../../../harness/verdict/process-facts.js'
import { project } from '../../support/cli.js'

const MACHINE = { 'proc/vmstat': 'pgfault 1\noom_kill 9\n' }

test.for([
  [{ 'proc/self/cgroup': '0::/job\n', 'sys/fs/cgroup/job/memory.events': 'oom 5\noom_kill 2\n', ...MACHINE }, 2],
  [
    {
      'proc/self/cgroup': '4:memory:/job\n',
      'sys/fs/cgroup/memory/memory.oom_control': 'oom_kill_disable 0\noom_kill 3',
      ...MACHINE,
    },
    3,
  ],
  [MACHINE, 9],
  [{}, null],
])('the nearest counter is read (%#)', ([files, kills]) => {
  expect(outOfMemoryKills(project(files))).toBe(kills)
})

test('of the children that SIGKILL ended, only the one that the kernel counted is a fault', () => {
  let kills = 4
  const facts = new ProcessFacts()
  facts.noteStart(1)
  const watch = new CommandWatch({ outOfMemoryKills: () => kills }, facts, { attached: false })
  const end = (pid, signal) => {
    const exit = { event: 'exit', pid, signal, exitCode: signal ? null : 0, crash: null, peakBytes: 0 }
    watch.note(exit)
    facts.exits.set(pid, exit)
  }
  const memory = { heapBytes: 1, nativeBytes: 9, addons: ['a.node'] }
  facts.memory.set(2, { ...memory, heapBytes: 99 }).set(3, memory)
  end(2, 'SIGKILL')
  kills++
  end(3, 'SIGKILL')
  end(4, 'SIGKILL')
  end(1, null)
  expect(commandFaults({ maxMemoryBytes: null }, facts)).toMatchObject([{ outcome: 'out-of-memory', pid: 3, memory }])
})
