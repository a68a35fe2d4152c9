/** The embedded database and runner rely on Unix sockets, process groups and /bin/sh. */
export function expectUnix(): void {
  if (process.platform !== "win32") return;
  throw new Error(
    "Intake does not run on Windows itself. Run it in WSL, the Windows Subsystem for Linux: " +
      "install that with `wsl --install`, and then install Node and Intake inside it.",
  );
}
