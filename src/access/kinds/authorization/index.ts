import type { Kind } from '../../../rest/kind.ts';
import { accessReviews } from './access-reviews.ts';
import { selfSubjectRulesReview } from './rules-review.ts';

export const authorizationKinds: Kind[] = [...accessReviews, selfSubjectRulesReview];
