// A page that was opened as http://:KEY@host/ may not fetch a relative address, which would inherit the key.
const here = (path) => new URL(path, location.origin);

const upload = document.querySelector("#upload");
upload?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [button, message] = [upload.querySelector("button"), upload.querySelector("[role=alert]")];
  const options = new URLSearchParams([...new FormData(upload)].filter(([, value]) => value));
  const body = new FormData();
  body.set("file", upload.querySelector("#file").files[0]);
  [button.disabled, button.textContent, message.hidden] = [true, "Uploading…", true];
  try {
    const reply = await fetch(here(`/v1/datasets?${options}`), { method: "POST", body });
    const { id, detail } = await reply.json();
    if (!reply.ok) throw new Error(detail);
    location.assign(`/datasets/${id}`);
  } catch (error) {
    [message.textContent, message.hidden] = [error.message, false];
  } finally {
    [button.disabled, button.textContent] = [false, "Upload"];
  }
});

const job = document.querySelector("[data-events]");
if (job) {
  const events = new EventSource(here(job.dataset.events));
  events.onmessage = ({ data }) => {
    const { status, progress } = JSON.parse(data);
    job.querySelector("progress").value = progress;
    job.querySelector("label").textContent = status[0].toUpperCase() + status.slice(1);
    if (status !== "queued" && status !== "running") {
      events.close();
      location.reload();
    }
  };
  // The browser reconnects by itself unless it was refused, as it is when the job has been deleted.
  events.onerror = () => events.readyState === EventSource.CLOSED && setTimeout(() => location.reload(), 2000);
}
