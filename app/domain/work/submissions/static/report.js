// Follows a submission through the queue and its diagnosis. The state is "STAGE:PLACE", and is empty at the end.
// The page is fetched again only for a new stage.
{
  const shown = () => document.getElementById("progress").dataset;

  async function poll(after, request) {
    const query = after === null ? "" : `?${new URLSearchParams({ after })}`;
    const response = await margem.request(shown().progress + query, {}, request);
    // Anything else, such as a Wi-Fi portal's page, is a failure.
    const [state, stage, place] = (await response.text()).match(/^(?:([a-z-]+):(\d+))?$/);
    if (!response.ok) throw new Error(`status ${response.status}`);
    if (state === shown().state) return;
    const number = document.getElementById("place");
    if (!number || !shown().state.startsWith(`${stage}:`)) return margem.refresh();
    number.textContent = place;
    shown().state = state;
  }

  margem.longPoll(() => shown().state, poll);
}
