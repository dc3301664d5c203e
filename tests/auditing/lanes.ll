; to[i] = from[i], to[i + 4] = to[i], and to[i + 1] = to[i].

define void @copy(ptr %to, ptr %from, i64 %n) {
entry:
  %some = icmp sgt i64 %n, 0
  br i1 %some, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %k = add nuw nsw i64 %i, 0
  %source = getelementptr inbounds i32, ptr %from, i64 %i
  %target = getelementptr inbounds i32, ptr %to, i64 %k
  %value = load i32, ptr %source
  store i32 %value, ptr %target
  %next = add nuw nsw i64 %i, 1
  %end = icmp eq i64 %next, %n
  br i1 %end, label %done, label %loop
done:
  ret void
}

define void @distance(ptr %to, i64 %n) {
entry:
  %some = icmp sgt i64 %n, 0
  br i1 %some, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %k = add nuw nsw i64 %i, 4
  %source = getelementptr inbounds i32, ptr %to, i64 %i
  %target = getelementptr inbounds i32, ptr %to, i64 %k
  %value = load i32, ptr %source
  store i32 %value, ptr %target
  %next = add nuw nsw i64 %i, 1
  %end = icmp eq i64 %next, %n
  br i1 %end, label %done, label %loop
done:
  ret void
}

define void @carried(ptr %to, i64 %n) {
entry:
  %some = icmp sgt i64 %n, 0
  br i1 %some, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %k = add nuw nsw i64 %i, 1
  %source = getelementptr inbounds i32, ptr %to, i64 %i
  %target = getelementptr inbounds i32, ptr %to, i64 %k
  %value = load i32, ptr %source
  store i32 %value, ptr %target
  %next = add nuw nsw i64 %i, 1
  %end = icmp eq i64 %next, %n
  br i1 %end, label %done, label %loop
done:
  ret void
}
