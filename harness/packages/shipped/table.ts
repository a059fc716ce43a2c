/**
 * The packages that have a workload in `workloads/`, each with the versions that it fits. A range is closed at the
 * newest major version that was tried, since the next may change what the calls mean.
 */
export const SHIPPED_VERSIONS: Record<string, string> = {
  bcrypt: '>=5.0.0 <7',
  lightningcss: '>=1.16.0 <2',
  lmdb: '>=2.8.0 <4',
  msgpackr: '>=1.8.0 <3',
  rollup: '>=4.2.0 <5',
  sharp: '>=0.33.0 <0.36',
  'tree-sitter': '>=0.21.0 <0.26',
}

/** The name of a package's file in `workloads/`, such as `swc-core.cjs` for `@swc/core`. */
export const workloadFileOf = (name: string): string => `${name.replace('@', '').replace('/', '-')}.cjs`
