// Prints what `native.rs` does, from the module whose path is the argument.

WebAssembly.instantiate(require("node:fs").readFileSync(process.argv[2])).then(({ instance }) => {
  const { swarm, saved_game, online_game } = instance.exports;
  for (const checksum of [swarm(100_000, 300), swarm(1_100_000, 3), saved_game(100), online_game(300)]) {
    console.log(BigInt.asUintN(64, checksum).toString(16).padStart(16, "0"));
  }
});
