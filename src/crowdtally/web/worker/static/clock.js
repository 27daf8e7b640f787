// Counts down the time left, in whole minutes so that it does not pull the eye from the text.

const openedAt = Date.now();
const SHORT_MINUTES = 2;

function showTimeLeft() {
  for (const clock of document.querySelectorAll("[data-seconds-left]")) {
    const minutes = Math.ceil((clock.dataset.secondsLeft - (Date.now() - openedAt) / 1000) / 60);
    const { of, over } = clock.dataset;
    const words = minutes > 0 ? `${minutes.toLocaleString("en")} min left ${of}` : over;
    if (clock.textContent !== words) clock.textContent = words;
    clock.classList.toggle("short", minutes <= SHORT_MINUTES);
  }
}

showTimeLeft();
setInterval(showTimeLeft, 1000);
