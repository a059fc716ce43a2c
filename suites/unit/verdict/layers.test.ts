import { expect, test } from 'vitest'
import { binaryFaults, layerFaults, requiredBinaries } from '../../../harness/verdict/layers.js'
import { brief, inThreadCall, matching, observe, returned, say, shape } from './observed.js'

const layers = (...names) => names.map((layer, who) => say('layer', { who, layer }))
const binary = (file) => say('binary', { file, mapped: [] })

test.for([
  ["the backend's layer", layers('c', 'c'), 'c', 'js', []],
  ["not the backend's", layers('c', 'js'), 'c', null, [/^wrong-layer call 1: .*"js", not the backend's "c"/]],
  [
    "not the serial run's",
    layers('js', 'js'),
    null,
    'c',
    [/^wrong-layer call 0: .*serial run's/, /^wrong-layer call 1/],
  ],
  ['the odd one out', layers('js', 'c', 'c'), null, null, [/^wrong-layer call 0: .*other calls'/]],
  ['a change between calls', [layers('c'), layers('js')], 'c', null, [/^wrong-layer call 0/]],
  ['no layer() to confirm it', [inThreadCall, returned], 'c', null, [/^wrong-layer.*exports no layer\(\)/]],
  ['no layer() and none wanted', [inThreadCall, returned], null, null, []],
])('layers: %s', ([, steps, wanted, reference, faults]) => {
  expect(brief(layerFaults(shape('threads'), observe(steps), wanted, reference))).toEqual(matching(faults))
})

test.for([
  ['loaded', [binary('/a.node'), returned], 1, []],
  ['another one loaded', [binary('/b.node'), returned], 1, [/^wrong-layer load 0: .*without a\.node/]],
  ['refused', [say('binary-error', { file: '/a.node', message: 'no\nmore' }), returned], 1, [/used: no$/]],
  ['not needed yet', [returned], 2, []],
])('binaries: %s', ([, steps, calls, faults]) => {
  const seen = observe(inThreadCall, steps)
  expect(brief(binaryFaults(shape('threads'), seen, [{ file: '/a.node', calls }]))).toEqual(matching(faults))
})

test.for([
  ['loaded at once by both', [binary('a')], [binary('a')], [{ file: 'a', calls: 1 }]],
  ['loaded late by one', [binary('a')], [returned, binary('a')], [{ file: 'a', calls: 5 }]],
  ['needed by one only', [binary('a')], [returned], []],
])('required binaries: %s', ([, forward, backward, required]) => {
  expect(requiredBinaries(observe(forward).participant(0), observe(backward).participant(0), 5)).toEqual(required)
})
