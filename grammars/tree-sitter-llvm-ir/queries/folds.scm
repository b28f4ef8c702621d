(function) @fold
(comment)+ @fold
