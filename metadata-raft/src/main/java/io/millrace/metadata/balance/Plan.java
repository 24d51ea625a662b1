package io.millrace.metadata.balance;

import io.millrace.metadata.image.Evening;
import java.util.List;
import java.util.Set;

/**
 * The balancer's answer. Its moves belong together: start all or none.
 *
 * @param partial whether more moves would follow these
 * @param holds a sentence for each thing that is held back
 * @param evening what the image is to say once the moves have started
 * @param hot the brokers that carry too much traffic at this moment
 */
public record Plan(List<PlannedMove> moves, boolean partial, List<String> holds, Evening evening, Set<Integer> hot) {}
