package io.millrace.metadata.image;

/**
 * The cluster's claim on its object store. A broker changes the store only while the store has the marker of a
 * confirmed claim. That keeps it off another cluster's objects, and off an empty directory whose mount is missing.
 *
 * @param id names the marker
 * @param imageVersion of the image in which the id was chosen, so that a copy of the cluster can tell that the claim is
 *     the original's
 * @param isConfirmed whether the marker has been written
 */
public record StoreClaim(long id, long imageVersion, boolean isConfirmed) {
    public static final StoreClaim NONE = new StoreClaim(0, 0, false);

    public StoreClaim confirmed() {
        return new StoreClaim(id, imageVersion, true);
    }
}
