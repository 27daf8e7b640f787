// An item's picture: if it fails to load, say so and offer to try again.

const hasLoaded = (picture) => picture.complete && picture.naturalWidth > 0;

/** Whether any picture in this part of the page can be seen. */
export function isInSight(part) {
  return [...part.querySelectorAll(".picture")].every(hasLoaded);
}

export function watchPictures() {
  document.querySelectorAll(".picture").forEach(watch);
}

function watch(picture) {
  const notice = picture.previousElementSibling;
  const address = new URL(picture.src);
  let tries = 0;

  function showOutcome() {
    const wasFocused = notice.contains(document.activeElement);
    notice.hidden = hasLoaded(picture);
    picture.hidden = !notice.hidden;
    if (wasFocused) picture.focus({ preventScroll: true });
  }

  function retry() {
    tries += 1;
    address.searchParams.set("try", tries); // A browser may remember that an address failed.
    if (picture.hidden) picture.src = address;
  }

  picture.addEventListener("load", showOutcome);
  picture.addEventListener("error", showOutcome);
  notice.querySelector("button").addEventListener("click", retry);
  addEventListener("online", retry);
  if (picture.complete) showOutcome();
}
