// Mounted by `handrail check --boot`. Once the loader has settled, it notes that DSH is up and stops it.
import { writeFileSync } from 'node:fs'

export function apply(ctx, { file }) {
  const started = () => {
    writeFileSync(file, '')
    process.exit(0)
  }
  // DSH judges the rows and prints its warnings right after the loader settles. A failed start disposes of us.
  let timer
  ctx.effect(() => () => clearTimeout(timer))
  ctx.get('loader').await().then(() => (timer = setTimeout(started, 1000)), () => {})
}
