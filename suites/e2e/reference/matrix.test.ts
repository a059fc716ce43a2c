import { referenceConfig } from '../../../harness/reference/matrix.js'
import { describeMatrix } from '../../../harness/vitest.js'

const config = referenceConfig()

if (process.env.ISOMATRIX_BACKEND?.trim()) {
  describeMatrix(config, { name: 'reference matrix' })
} else {
  const { native, js, ...others } = config.backends
  describeMatrix({ ...config, backends: { native, js } }, { name: 'reference matrix' })
  // `mix` draws on every kernel. The nightly suite runs the other workloads on these backends too.
  describeMatrix({ ...config, backends: others, workloads: { mix: config.workloads.mix } }, { name: 'other layers' })
}
