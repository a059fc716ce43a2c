// Linux on arm64: a real kernel under qemu, on the processor of a Raspberry Pi 4.
import { expect, test } from 'vitest'
import { GUARDED, testFaults, testGuardedHeap, testUnloading, tryGuest } from './guests.js'

const FORKING = '--backend native --workload loop --mode fork-after-parallel --workers 1 --iterations 1'
const resolver = (version) => ({
  [`${version}/node_modules/unrs-resolver`]: `unrs-resolver@${version}`,
  [`${version}/node_modules/@unrs/resolver-binding-linux-arm64-gnu`]: `@unrs/resolver-binding-linux-arm64-gnu@${version}`,
})
const resolving = (version) =>
  `cd ${version}; echo '{"name":"app","dependencies":{"unrs-resolver":"${version}"}}' >package.json
  echo "require('unrs-resolver').sync('.', 'unrs-resolver')" >main.cjs
  isomatrix exec --reporter json=report.json node main.cjs; cat report.json`

const guest = await tryGuest('arm64', {
  crates: ['heap', 'heap-entry', 'rayon', 'selection'],
  packages: { ...resolver('1.5.0'), ...resolver('1.11.1') },
  commands: {
    ...GUARDED,
    reference: `isomatrix run --reference ${FORKING} --reporter json`,
    tooNew: resolving('1.5.0'),
    rebuilt: resolving('1.11.1'),
  },
})

testFaults(guest, 'linux-arm64')
testUnloading(guest)
testGuardedHeap(guest)

// https://github.com/unrs/unrs-resolver/issues/64
test('unsupported-cpu: unrs-resolver 1.5.0 uses atomics that this processor lacks, and 1.11.1 does not', () => {
  expect(JSON.parse(guest.stdout('tooNew')).findings).toMatchObject([
    {
      culprit: { package: 'unrs-resolver', version: '1.5.0' },
      cause: { code: 'unsupported-cpu', suspected: false, evidence: expect.stringContaining('needs LSE') },
    },
  ])
  expect(JSON.parse(guest.stdout('rebuilt'))).toMatchObject({ exitCode: 0, findings: [] })
})

test('the native layer aborts in a child that is forked after parallel work', () => {
  expect(guest.cells('reference').loop).toMatchObject({ ok: true, outcome: 'crashed', signal: 'SIGABRT' })
})
