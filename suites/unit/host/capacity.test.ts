import { readFileSync } from 'node:fs'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { cgroupLimits } from '../../../harness/host/linux/cgroups.js'
import { CLI, cleanEnv, project } from '../../support/cli.js'

test('takes the tightest limits of a version 2 cgroup and its ancestors', () => {
  const root = project({
    'proc/self/cgroup': '0::/ci/job\n',
    'sys/fs/cgroup/ci/cpu.max': '250000 100000\n',
    'sys/fs/cgroup/ci/memory.max': 'max\n',
    'sys/fs/cgroup/ci/job/cpu.max': 'max 100000\n',
    'sys/fs/cgroup/ci/job/memory.max': '1000\n',
    'sys/fs/cgroup/ci/job/memory.current': '700\n',
    'sys/fs/cgroup/ci/job/memory.stat': 'anon 400\nactive_file 100\ninactive_file 200\n',
  })
  expect(cgroupLimits(root)).toEqual({ cores: 3, memory: 600 })
})

test('finds version 1 limits at the mount point, as a container sees them', () => {
  const root = project({
    'proc/self/cgroup': '4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n1:name=systemd:/\n',
    'sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us': '50000\n',
    'sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us': '100000\n',
    'sys/fs/cgroup/memory/memory.limit_in_bytes': '1000\n',
    'sys/fs/cgroup/memory/memory.usage_in_bytes': '300\n',
    'sys/fs/cgroup/memory/memory.stat': 'inactive_file 50\ntotal_inactive_file 100\n',
  })
  expect(cgroupLimits(root)).toEqual({ cores: 1, memory: 800 })
})

test.each([
  ['no cgroups', {}],
  [
    'unlimited ones',
    {
      'proc/self/cgroup': '4:memory:/\n2:cpu:/\n',
      'sys/fs/cgroup/cpu/cpu.cfs_quota_us': '-1\n',
      'sys/fs/cgroup/cpu/cpu.cfs_period_us': '100000\n',
      'sys/fs/cgroup/memory/memory.limit_in_bytes': '9223372036854771712\n',
    },
  ],
])('finds no limit with %s', (_, files) => {
  expect(cgroupLimits(project(files))).toEqual({ cores: Infinity, memory: Infinity })
})

test('counts only the cores of its affinity mask', async () => {
  const [, core] = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))
  const cwd = project({ 'w.mjs': 'export default () => 1' })
  const args = ['-c', core, process.execPath, CLI, 'run', 'w.mjs', '--cores', '2']
  const run = await execa('taskset', args, { cwd, env: cleanEnv(), extendEnv: false, reject: false })
  expect(run.stderr).toContain('needs at least 2 cores, and the capacity is 1.')
  expect(run.exitCode).toBe(2)
})
