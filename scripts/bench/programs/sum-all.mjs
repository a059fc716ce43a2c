/** @param {{ shared: { data: Float64Array } }} slice */
export default function sumAll({ shared }) {
  return [{ pid: process.pid, sum: shared.data.reduce((total, value) => total + value, 0) }]
}
