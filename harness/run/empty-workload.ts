/** Does nothing, so that whatever goes wrong with it is no workload's fault. */
export default function emptyWorkload(): void {}
